"""How alike two spellings of a name sound, in Latin letters, Chinese characters, or one of each."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import combinations

from anyascii import anyascii

from voice_agent.language import has_han


class Likeness(IntEnum):
    NONE = 0
    LOOSE = 1  # as "rent" is to "Wren": the name, or just as well another word
    SAME = 2


# Rewrites to one letter for each sound, in order. C is "ch", S is "sh" and T is "th".
_ENGLISH = (
    (r"\bwr", "r"),
    (r"\b[kg]n", "n"),
    (r"wh", "w"),
    (r"ph", "f"),
    (r"ch(?=[lr])|ck", "k"),
    (r"t?ch", "C"),
    (r"sh", "S"),
    (r"th", "T"),
    (r"c(?=[eiy])", "s"),
    (r"qu", "kw"),
    (r"[cq]", "k"),
    (r"\bx", "z"),
    (r"x", "ks"),
    (r"igh|ye\b|\bi(?=[^aeiou ][aeiou])", "ai"),
    (r"(?<=[aeiou])h(?![aeiouy])", ""),
    (r"(?<=[^aeiou ])(?:ey|ie)\b|ee|ea|y(?![aeiou])", "i"),
    (r"oo|ou", "u"),
    (r"(?<=[aeiou])([^aeiou ])\1e\b", r"\1"),
)
# What many speakers of Mandarin merge is merged here: z and zh, c and ch, s and sh, -n and -ng.
_PINYIN = ((r"zh|j", "z"), (r"ch?|q", "C"), (r"sh|x", "s"), (r"ng\b", "n"), (r"\by", "i"), (r"\bw", "u"))
# And these too, but only between characters: an English "Lee" is no "Nee".
_ACCENTS = ((r"[lr]", "n"), (r"hu(?=[aei])", "f"))

# Costs against 1 for an unrelated sound.
_NEAR_VOWEL, _VOWEL, _NEAR_CONSONANT = 0.25, 0.5, 0.4
_COSTS = {
    frozenset(pair): cost
    for groups, cost in (
        ("aeiou", _VOWEL),
        ("ei ea ao ou", _NEAR_VOWEL),
        ("bp dt gk fv bv sz sS CS Cj zj Ct Ck Cz Tf Tt mn rl rw wu wv yi", _NEAR_CONSONANT),
    )
    for group in groups.split()
    for pair in combinations(group, 2)
}


@lru_cache(maxsize=256)
def _key(text: str, *rule_sets: tuple[tuple[str, str], ...]) -> str:
    # Each character's reading comes capitalized, which is how its syllable is kept apart.
    latin = re.sub(r"(?=[A-Z])", " ", anyascii(text)) if has_han(text) else anyascii(text)
    key = re.sub(r"[^a-z0-9 ]", "", latin.lower())
    for rules in rule_sets:
        for pattern, sound in rules:
            key = re.sub(pattern, sound, key)
    return re.sub(r"(.)\1+", r"\1", key.replace(" ", ""))


def _gap(key: str, index: int) -> float:
    """What it costs for this sound to have no partner. A last stop or hiss is often a breath, or the next word's."""
    sound = key[index]
    return _NEAR_CONSONANT if sound in "aeiouhyw" or (index == len(key) - 1 and sound in "tdgsr") else 1


def _distance(one: str, other: str) -> float:
    row = [0.0]
    for j in range(len(other)):
        row.append(row[-1] + _gap(other, j))
    for i, sound in enumerate(one):
        above, row = row, [row[0] + _gap(one, i)]
        for j, partner in enumerate(other):
            swap = 0 if sound == partner else _COSTS.get(frozenset((sound, partner)), 1)
            row.append(min(above[j] + swap, above[j + 1] + _gap(one, i), row[j] + _gap(other, j)))
    return row[-1]


def _readings(name: str, heard: str) -> list[tuple[str, str]]:
    if has_han(name) and has_han(heard):
        rule_sets = [(_PINYIN,), (_PINYIN, _ACCENTS)] if len(name) == len(heard) else []
        return [(_key(name, *rules), _key(heard, *rules)) for rules in rule_sets]
    if not has_han(name + heard):
        return [(_key(name, _ENGLISH), _key(heard, _ENGLISH))]
    # The Latin one may be pinyin, or an English ear's attempt at it.
    return [
        (_key(name, _PINYIN if has_han(name) else rules), _key(heard, _PINYIN if has_han(heard) else rules))
        for rules in (_PINYIN, _ENGLISH)
    ]


def likeness(name: str, heard: str) -> Likeness:
    """A long name may be further off than a short one, since fewer words lie near it."""
    best = Likeness.NONE
    characters = has_han(name) and has_han(heard)
    for wanted, found in _readings(name, heard):
        if not wanted or abs(len(wanted) - len(found)) > 3:
            continue
        # Chinese syllables are so few that one vowel makes another name.
        if characters and re.findall("[aeiou]", wanted) != re.findall("[aeiou]", found):
            continue
        distance = _distance(wanted, found)
        if distance <= (0 if characters else max(0, 0.13 * (len(wanted) - 4))):
            return Likeness.SAME
        if distance <= max(_NEAR_CONSONANT, 0.16 * (len(wanted) - 1)):
            best = Likeness.LOOSE
    return best
