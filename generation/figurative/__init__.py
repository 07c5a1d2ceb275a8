"""Which sentences of a reply hold an idiom, a metaphor or a hyperbole (Lee et al. 2025, section 3.3)."""

FIGURES = ("idiom", "metaphor", "hyperbole")  # also the order in which their tags nest, outermost first
TASK = "figurative-detector"
