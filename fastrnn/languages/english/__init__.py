"""English words and head rules."""
