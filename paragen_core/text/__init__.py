"""Sentences, words and n-grams."""
