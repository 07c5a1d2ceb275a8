"""Reads files of judgments, however they are laid out, into one tidy table."""
