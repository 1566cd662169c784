"""Scores, their intervals and the controls that they are read against."""
