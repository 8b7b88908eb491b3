"""Whether a transcript calls somebody by name, and what it asks of them."""

import re
from collections.abc import Sequence


def request_in(text: str, names: Sequence[str]) -> str | None:
    """The words meant for the one who has these names: "" for the name alone, and None if they were not called."""
    for name in names:
        if found := re.match(rf"(?:hey\W+)?{re.escape(name)}(?![a-z'])\W*", text, re.IGNORECASE):
            return text[found.end() :]
    return None
