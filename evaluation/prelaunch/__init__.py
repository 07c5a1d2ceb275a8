"""What would spoil a comparison, found before any rater is paid."""

KINDS = [
    "shifted",
    "leftovers",
    "training",
    "empty",
    "echo",
    "style",
    "length",
    "identical",
    "missing",
]  # in fixing order
