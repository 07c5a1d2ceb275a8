"""Keeps text from running as a formula when a CSV is opened in a spreadsheet.

Writing puts one apostrophe before such text and reading takes it off, so a round trip is exact.
"""

import re

FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def guard(text: str) -> str:
    return "'" + text if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text
