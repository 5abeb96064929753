"""English: its tokenizer, sentence rules, word lists and head rules."""
