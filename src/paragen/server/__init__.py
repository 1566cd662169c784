"""The HTTP server of `paragen serve`."""
