"""The papers' equations, a module each."""
