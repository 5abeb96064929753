"""What the tokenizer, the sentence splitter and the head rules know of each language."""
