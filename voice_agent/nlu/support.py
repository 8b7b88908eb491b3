"""Whether what a user said bears out the arguments that a model wrote."""

from collections.abc import Mapping
from typing import Any

from voice_agent.nlu.numbers import numbers_in
from voice_agent.nlu.words import tokens, without

_STEM = 4  # letters that must agree, so that "calling" bears out "call"


def supports(text: str, value: object, schema: Mapping[str, Any]) -> bool:
    """Each number in `value` must be in `text`, and half the words of any free text. An `enum`'s choice need not be."""
    if "enum" in schema or "const" in schema or value is None or isinstance(value, bool):
        return True
    if isinstance(value, Mapping):
        return all(supports(text, each, _part(schema.get("properties"), name)) for name, each in value.items())
    if isinstance(value, list):
        return all(supports(text, each, _part(schema, "items")) for each in value)
    if isinstance(value, int | float):
        return value == schema.get("default") or abs(value) in {number.value for number in numbers_in(text)}
    return value == schema.get("default") or was_said(str(value), text, share=0.5)


def mentions(text: str, description: str) -> bool:
    """Whether the two share a word that matters."""
    return bool(_stems(text) & _stems(without(description, "speech.links", "speech.joiners", "speech.subjects")))


def was_said(words: str, text: str, share: float = 1) -> bool:
    """Whether `text` holds all the numbers in `words`, however they are spelt, and this `share` of its other words."""
    numbers = numbers_in(words)
    if not {number.value for number in numbers} <= {0, *(number.value for number in numbers_in(text))}:
        return False
    for number in reversed(numbers):
        words = f"{words[: number.start]} {words[number.end :]}"
    wanted = _stems(without(words, "speech.links", "speech.joiners"))
    return len(wanted & _stems(text)) >= share * len(wanted)


def _stems(text: str) -> set[str]:
    for number in reversed(numbers_in(text)):  # "5pm" holds "pm"
        text = f"{text[: number.end]} {text[number.end :]}"
    return {token[0].casefold().replace(".", "").removesuffix("s")[:_STEM] for token in tokens(text)}


def _part(schema: object, name: str) -> Mapping[str, Any]:
    part = schema.get(name) if isinstance(schema, Mapping) else None
    return part if isinstance(part, Mapping) else {}
