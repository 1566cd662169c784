"""This family's sections of params.yaml."""
