"""A study written up: tables, charts, methods, a datasheet, and the data to check and rerun it."""

FORMATS = ["html", "md", "tex", "zip"]
