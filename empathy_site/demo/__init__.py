"""A project to look around in. Its texts were written for it, and its judgments are simulated."""
