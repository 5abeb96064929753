"""What the text of any language needs: tokens, skeletons, sentence streams and the lexicon."""
