"""Comparing finished runs: leads, promotion and the report."""
