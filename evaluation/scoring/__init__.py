"""Scores systems with automatic metrics, on the items that all of them answered."""
