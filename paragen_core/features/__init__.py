"""Encoded images: the encoder's identity, and the cache."""
