"""Model folders, and describing pictures with them."""
