"""Cause annotation as a team does it: screening, rounds, consensus and the gold set."""
