"""Optuna, and a sweep's trials."""
