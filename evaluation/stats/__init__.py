"""Statistics: arrays in, frozen dataclasses out, no Django. docs/statistics.md gives the methods.

Tests are two-sided at 5% and intervals are 95%. An undefined value is None with a reason, never 0.
"""
