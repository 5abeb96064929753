"""Reading tables, in which each row is a document.

A reader yields the documents in groups: those that can be had without waiting for more input. Each
group must be used up before the next is asked for.
"""
