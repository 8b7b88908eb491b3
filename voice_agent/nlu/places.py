"""Which time zone a city, state or country is in."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from voice_agent import locales
from voice_agent.nlu.times import zone_in
from voice_agent.nlu.words import tokens

_LONGEST = 5  # words or characters of a name


@dataclass(frozen=True)
class PlaceName:
    start: int
    end: int
    zones: tuple[str, ...]  # a large country has several


def places_in(text: str) -> list[PlaceName]:
    """In the order said. Besides those that a time can be given in, it knows every country and every zone's city."""
    words, found, at = tokens(text), [], 0
    while at < len(words):
        start, place = words[at].start(), None
        for word in words[at : at + _LONGEST]:
            name = _unaccented(text[start : word.end()])
            known = zone_in(name)
            whole = (known[0],) if known and known[1:] == (0, len(name)) else None
            if zones := whole or _zones().get(name.casefold().replace(".", "")):
                place = PlaceName(start, word.end(), zones)
        found += [place] if place else []
        at = sum(word.start() < place.end for word in words) if place else at + 1
    return found


def _unaccented(name: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFD", name) if not unicodedata.combining(each))


@cache
def _zones() -> dict[str, tuple[str, ...]]:
    rows = _table("zone.tab")
    zones: dict[str, tuple[str, ...]] = {
        row[2].rpartition("/")[2].replace("_", " ").casefold(): (row[2],) for row in rows if row[0] != "AQ"
    }
    by_code: dict[str, tuple[str, ...]] = {}
    for code, _, zone, *_ in rows:
        by_code[code] = (*by_code.get(code, ()), zone)
    for code, country in _table("iso3166.tab"):
        if "(" not in country and code in by_code:
            zones[_unaccented(country).casefold().replace("&", "and")] = by_code[code]
    for language in locales.languages():
        for key, names in locales.table("clock.places", language).items():
            zones |= dict.fromkeys(names, by_code.get(key, (key,)))
    # These are likelier to be a day or a plain word.
    return {name: each for name, each in zones.items() if name not in ("easter", "christmas", "wake")}


def _table(name: str) -> list[list[str]]:
    lines = files("tzdata").joinpath("zoneinfo", name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]
