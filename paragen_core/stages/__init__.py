"""What each pipeline stage does, from its input folders to its output folder."""
