"""How to drive this site and each peer through the same rating task."""
