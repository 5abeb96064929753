"""A fast constituency parser for ordinary CPUs."""
