"""Speed, measured beside plain versions of the same work."""
