"""The one mechanism behind generating, training, scoring and judging."""
