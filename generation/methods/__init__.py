"""Generators. A new one is a module, and an entry in `registry`."""
