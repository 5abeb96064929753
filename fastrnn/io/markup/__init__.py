"""The text of Markdown and HTML documents, with the place of each character in the original."""
