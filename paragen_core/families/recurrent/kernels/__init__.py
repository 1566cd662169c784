"""The fast forms of what the equations compute."""
