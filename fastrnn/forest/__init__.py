"""Batches of trees as columns, and the operations on them: cleaning, binarizing and printing."""
