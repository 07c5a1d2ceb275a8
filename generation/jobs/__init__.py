"""The one mechanism behind generation, training and scoring."""
