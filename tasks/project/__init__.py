"""A project's folder, its settings, and the programs that run in it."""
