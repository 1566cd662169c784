"""The papers' equations, one small module each."""
