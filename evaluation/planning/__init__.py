"""How large a study must be to answer its question, and the cheapest way there."""
