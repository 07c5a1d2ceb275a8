"""How each rater works. It flags, and never excludes anyone."""
