"""Adapters to DVC, Prefect, Ray and MLflow."""
