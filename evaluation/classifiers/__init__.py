"""The classifiers behind emotion accuracy and EPITOME: their data, training and held-out quality."""

from evaluation.classifiers.base import Recipe
from evaluation.classifiers.emotion import Emotion
from evaluation.classifiers.epitome import Epitome

RECIPES: dict[str, type[Recipe]] = {recipe.key: recipe for recipe in (Emotion, Epitome)}
