"""Who is owed what, and paying it through Prolific."""
