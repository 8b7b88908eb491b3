"""How loudly and how fast the persona speaks to a user."""

import re
from itertools import pairwise
from typing import Any

from voice_agent import locales
from voice_agent.nlu.numbers import numbers_in
from voice_agent.nlu.words import any_of, has, pattern, tokens
from voice_agent.skills.api import Act, Answer, Arguments, Ask, Match, Request, Skill, Unparsed
from voice_agent.skills.runner import Unlogged
from voice_agent.skills.vocabulary import stray_words
from voice_agent.storage.preferences import SPEECH_RATES, USUAL_VOLUME, VOLUMES, PreferenceStore

_OWN_LISTS = ("things", "more", "less", "high", "low", "around")
_SHARED_LISTS = ("complaints", "enough", "negations", "a_little", "a_lot", "to", "by", "times", "percent", "around")
_NEAR = 3  # words, within which "too" or "don't" bears on "loud"
_MOST_STRAY = 2  # words, in a request that names what is to be changed


class _Dial(Skill):
    """`name` is also the preference's, and the topic of its words."""

    last_counts = True
    limits: tuple[float, float]
    steps: tuple[float, float, float]  # for a little, for nothing said, and for a lot
    presets: dict[str, float]

    def __init__(self, preferences: PreferenceStore, unit: str) -> None:
        self._preferences = preferences
        self._lists = [f"{self.name}.{each}" for each in _OWN_LISTS] + [f"dials.{each}" for each in _SHARED_LISTS]
        self.parameters = {
            "type": "object",
            "properties": {
                "direction": {"enum": ["up", "down"]},
                "to": {"type": "number", "description": f"Only if they named a value: {unit}."},
                "preset": {"enum": list(self.presets)},
            },
        }

    def parse(self, request: Request, intent: str) -> Match | Unparsed | None:
        words, named = request.words, has(request.words, f"{self.name}.things")
        # "I need to slow down" and "she talks too fast" are about somebody else.
        if has(words, "dials.others") or (has(words, "dials.self") and not has(words, "dials.addressed")):
            return None
        if has(words, "dials.devices"):
            return Match(0.7, {"elsewhere": True}) if has(words, "dials.volume") else None
        # "Slowly" and "normal" by themselves may answer "How is it going?".
        pointed = has(words, f"{self.name}.more", f"{self.name}.less", "dials.addressed") or len(tokens(words)) > 1
        if not (named or pointed or request.last_skill == self.name):
            return None
        stray, arguments = self._stray(words), self._read(words)
        if stray > _MOST_STRAY * named:
            return Unparsed() if has(words, "dials.volume") and named and arguments else None
        if has(words, "dials.how") and not stray and not has(words, f"{self.name}.more", f"{self.name}.less"):
            # "How fast you talk" names the setting, and no direction.
            return Match(0.8, {"tell": not has(words, "dials.changing")})
        if arguments is None:
            return None if has(words, "dials.negations") else Unparsed(request.line(f"{self.name}.which_way"))
        if not arguments:
            about = has(words, f"{self.name}.setting") and not stray  # which "talk" and "your voice" are not
            return Match(0.8, {"tell": has(words, "dials.asking")}) if about else None
        again = {"again": True} if request.last_reply and has(words, "dials.again") else {}
        return Match(0.8 if stray else 0.95, arguments | again)

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        found = None if self._stray(request.words) else self._read(request.words)
        return Match(0.9, found) if found else None

    def check(self, request: Request, arguments: Arguments) -> bool:
        """A model's direction must not go against the words."""
        said = self._directions(request.words)
        agrees = len(said) != 1 or arguments.get("direction") in (None, *said)
        return agrees and not has(request.words, "dials.devices") and super().check(request, arguments)

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act:
        if arguments.get("elsewhere"):
            return Answer(request.line("volume.only_mine"))
        if arguments.get("tell"):
            value = getattr(await self._preferences.of(request.user).load(), self.name)
            return Answer(request.line(f"{self.name}.is", value=f"{value:g}"))
        again = {"again": True} if arguments.get("again") else {}
        if "to" in arguments:
            value = self._value(arguments["to"], arguments.get("percent", False))
            return Ask(request.line(f"{self.name}.range")) if value is None else Act({"to": value} | again)
        if "preset" in arguments:
            return Act({"to": self.presets[arguments["preset"]]} | again)
        if "direction" not in arguments:
            return Ask(request.line(f"{self.name}.which_way"))
        step = self.steps[arguments.get("amount", 1)]
        if "by" in arguments:
            step = self._step(arguments["by"], arguments.get("percent", False))
        return Act({"by": step if arguments["direction"] == "up" else -step} | again)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        preferences, (least, most) = self._preferences.of(request.user), self.limits
        before = getattr(await preferences.load(), self.name)
        value = min(most, max(least, round(arguments.get("to") or before + arguments["by"], 2)))
        await preferences.change(**{self.name: value})
        undo = {"before": before, "after": value}
        if arguments.get("again"):
            return Unlogged(request.last_reply, undo=undo)
        line = "set" if "to" in arguments else "raised" if arguments["by"] > 0 else "lowered"
        if arguments.get("to") == self.presets["normal"]:
            line = "normal"
        if value == before and "by" in arguments:
            line = "highest" if arguments["by"] > 0 else "lowest"
        return Answer(request.line(f"{self.name}.{line}", value=f"{value:g}"), undo=undo)

    async def stands(self, request: Request, data: Arguments) -> bool:
        return data.get("after") in (None, getattr(await self._preferences.of(request.user).load(), self.name))

    async def undo(self, request: Request, data: Arguments) -> Answer:
        await self._preferences.of(request.user).change(**{self.name: data["before"]})
        line = "normal" if data["before"] == self.presets["normal"] else "back"
        return Answer(request.line(f"{self.name}.{line}", value=f"{data['before']:g}"))

    def _value(self, number: float, percent: bool) -> float | None:
        """What a number that was said stands for, or None if it is off the scale."""
        raise NotImplementedError

    def _step(self, number: float, percent: bool) -> float:
        raise NotImplementedError

    def _stray(self, words: str) -> int:
        for number in reversed(numbers_in(words := _preset_words().sub(" ", words))):
            words = f"{words[: number.start]} {words[number.end :]}"
        return stray_words(words, *self._lists, "dials.asking", "dials.again")

    def _read(self, words: str) -> dict[str, Any] | None:
        """None if the words pull two ways, or forbid the change."""
        directions, numbers = self._directions(words), _numbers(pattern("dials.again").sub(" ", words))
        forbidden = has(words, "dials.negations") and not has(words, f"{self.name}.high", f"{self.name}.low")
        if len(directions) > 1 or len(numbers) > 1 or forbidden:
            return None
        found: dict[str, Any] = {"direction": directions.pop()} if directions else {}
        if numbers:
            absolute = has(words, "dials.to", "dials.times") and not has(words, "dials.by")
            found |= {"by" if found and not absolute else "to": numbers[0]}
            return found | ({"percent": True} if "%" in words or has(words, "dials.percent") else {})
        if preset := _preset_words().search(words):
            name = next(key for key, each in _presets().items() if re.fullmatch(any_of(each), preset[0], re.I))
            if name == "end":  # "all the way"
                name = "min" if found.get("direction") == "down" else "max"
            return {"preset": name} if name in self.presets else None
        amount = 0 if has(words, "dials.a_little") else 2 if has(words, "dials.a_lot") else None
        return found | {"amount": amount} if found and amount is not None else found

    def _directions(self, words: str) -> set[str]:
        """ "Louder" says which way. So do "loudly" and "not loud enough", while "too loud" says the other."""
        kinds = {"more": "up", "less": "down", "high": "up", "low": "down"}
        found: dict[bool, set[str]] = {True: set(), False: set()}
        for clause in re.split("[,.;!?，。；！？]", words):
            start = 0
            for cue in pattern(*(f"{self.name}.{kind}" for kind in kinds)).finditer(clause):
                kind = next(each for each in kinds if pattern(f"{self.name}.{each}").fullmatch(cue[0]))
                outright, before, start = kind in ("more", "less"), clause[start : cue.start()], cue.end()
                before = before[near[0].start() :] if (near := tokens(before)[-_NEAR:]) else ""
                complains = has(before, "dials.complaints", "dials.negations") and not has(clause, "dials.enough")
                found[outright].add("up" if (kinds[kind] == "up") != (complains and not outright) else "down")
        return found[True] or found[False]


class Volume(_Dial):
    name = "volume"
    description = "Makes your own voice louder or softer."
    ability = "change your volume and speed"
    samples = (("I'd like a lot less noise from you", {"direction": "down"}), ("go with level 8", {"to": 8}))
    limits, steps = VOLUMES, (1, 2, 3)
    presets = {"min": 1, "low": 3, "half": 5, "normal": USUAL_VOLUME, "high": 8, "max": 10}  # noqa: RUF012

    def __init__(self, preferences: PreferenceStore) -> None:
        super().__init__(preferences, "from 1 to 10")

    def _value(self, number: float, percent: bool) -> float | None:
        """Nobody means 11% by "turn it up to eleven"."""
        if number > 100 or number < 0 or (10 < number < 20 and not percent):
            return None
        return self._step(number, percent)

    def _step(self, number: float, percent: bool) -> float:
        return max(1, int((number / 10 if percent or number > 10 else number) + 0.5))


class SpeechRate(_Dial):
    name = "speech_rate"
    description = "Makes you speak faster or more slowly."
    ability = Volume.ability
    samples = (("you're racing, I'm lost", {"direction": "down"}), ("go with 1.3", {"to": 1.3}))
    limits, steps = SPEECH_RATES, (0.1, 0.2, 0.4)
    presets = {"min": 0.5, "half": 0.5, "low": 0.8, "normal": 1, "high": 1.2, "double": 2, "max": 2}  # noqa: RUF012

    def __init__(self, preferences: PreferenceStore) -> None:
        super().__init__(preferences, "from 0.5 to 2, where 1 is normal")

    def _value(self, number: float, percent: bool) -> float | None:
        rate = number / 100 if percent or number > 10 else number
        return rate if SPEECH_RATES[0] <= rate <= SPEECH_RATES[1] else None

    def _step(self, number: float, percent: bool) -> float:
        """ "Two notches faster" counts steps."""
        return number / 100 if percent or number > 10 else number if number < 1 else number * self.steps[0]


def _presets() -> dict[str, list[str]]:
    tables = [locales.table("dials.presets", language) for language in locales.languages()]
    return {name: [word for table in tables for word in table[name]] for name in tables[0]}


def _preset_words() -> re.Pattern[str]:
    return re.compile(any_of(word for words in _presets().values() for word in words), re.IGNORECASE)


def _numbers(words: str) -> list[float]:
    """ "One point five" is one number, and so is "7 out of 10"."""
    found = numbers_in(words := pattern("dials.scale").sub(" ", _preset_words().sub(" ", words)))
    for whole, part in pairwise(found):
        if len(found) == 2 and pattern("dials.point").fullmatch(words[whole.end : part.start].strip()):
            return [float(f"{whole.value:.0f}.{part.value:.0f}")]
    return [number.value for number in found]
