"""The exception of the package."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """Bad input or a failed run. Where a tool failed, the message is the tool's."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Returns the end of a message about a word that is none of the choices."""
    known = list(choices)
    if close := difflib.get_close_matches(word, known, 1):
        return f"did you mean '{close[0]}'?"
    return "the choices are " + ", ".join(known)
