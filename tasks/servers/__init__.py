"""The project's own servers, and runs in Prefect."""
