"""The pages of `paragen up`, where people judge paragraphs and models."""
