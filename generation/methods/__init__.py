"""Generators. A new one is a module and an entry here."""

from generation.methods.base import Method
from generation.methods.zero_shot import ZeroShot

METHODS: dict[str, type[Method]] = {method.key: method for method in (ZeroShot,)}
