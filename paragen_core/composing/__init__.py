"""Choosing among candidate sentences, for any family."""
