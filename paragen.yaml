format: 1
name: paragen
