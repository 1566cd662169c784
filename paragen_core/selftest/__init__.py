"""`python -m paragen_core.selftest`: every preset on this machine's device, against its CPU."""
