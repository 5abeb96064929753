"""Adapters for spaCy, NLTK and code written for benepar. Each imports its library itself."""
