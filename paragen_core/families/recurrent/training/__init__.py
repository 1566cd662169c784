"""Examples, losses and rewards."""
