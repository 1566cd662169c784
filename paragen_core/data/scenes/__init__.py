"""Generated pictures of shapes, whose facts are known."""
