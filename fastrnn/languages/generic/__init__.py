"""Any language, by the word and sentence boundaries of Unicode Standard Annex 29 (UAX 29)."""
