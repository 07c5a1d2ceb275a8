"""Run them with `make bench`."""
