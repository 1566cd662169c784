"""The science of paragen, as a plain library."""
