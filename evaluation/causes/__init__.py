"""A cause study's agreement by round, its detector's quality, and the lead's page that shows both."""
