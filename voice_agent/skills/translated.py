"""Requests in a language that the skills cannot read, and what a model wrote for them. No I/O."""

import re
from dataclasses import replace

from voice_agent.nlu.glossary import in_english, with_digits
from voice_agent.nlu.numbers import numbers_in
from voice_agent.nlu.words import plain_words
from voice_agent.skills.api import Arguments, Request, Skill

# The built-in skills' parameters that their parsers read, so that these have to be in English.
_IN_ENGLISH = ("time", "day", "place", "list")
# Figures that a time may gain in translation: "half past", "a quarter to", "noon".
_IMPLIED = {0, 12, 15, 30, 45}


def readable(arguments: Arguments, language: str) -> Arguments:
    """With the times that the model copied in the user's words put into English."""
    texts = ((name, value) for name, value in arguments.items() if name in _IN_ENGLISH and isinstance(value, str))
    return {**arguments, **{name: in_english(value, language) or value for name, value in texts}}


def borne_out(skill: Skill, request: Request, arguments: Arguments) -> bool:
    """Every number was said, and all free text. Of a translated time only the numbers can be checked."""
    said = with_digits(request.text, request.language)
    numbers = {each.value for each in numbers_in(said)}
    properties = (skill.parameters or {}).get("properties", {})

    def holds(name: str, value: object) -> bool:
        if isinstance(value, list):
            return all(holds(name, each) for each in value)
        if isinstance(value, bool) or "enum" in properties.get(name, {}):
            return True
        if isinstance(value, int | float):
            return abs(value) in numbers
        if name in (*_IN_ENGLISH, "which"):
            written = {each.value for each in numbers_in(str(value))}
            implied = _IMPLIED | {each + 12 for each in numbers} if ":" in str(value) else set()
            return written <= numbers | implied
        return all(word in said for word in with_digits(str(value), request.language).split())

    return all(holds(name, value) for name, value in arguments.items())


def glossed(request: Request) -> Request | None:
    """The request as the skills can read it, if its language's glossary accounts for every word."""
    name = "|".join(map(re.escape, request.persona.names))
    words = re.sub(rf"^\W*(?:{name})(?![a-z])|[,、] ?(?:{name})\W*$", "", request.text, flags=re.IGNORECASE)
    english = in_english(words, request.language)
    return replace(request, text=english, plain=plain_words(english), words=english) if english else None
