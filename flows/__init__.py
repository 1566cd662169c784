"""Prefect flows: one per stage, and the pipeline that holds them."""
