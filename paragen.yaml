format: 2
name: paragen
