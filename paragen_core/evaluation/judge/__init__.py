"""Checking a paragraph against its image, with an open-vocabulary detector."""
