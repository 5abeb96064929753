"""Reading tables, in which each row is a document."""
