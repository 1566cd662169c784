"""Images and texts, from the user's files to training examples."""
