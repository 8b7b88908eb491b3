"""Saying the last reply again, with whatever of it was cut off."""

from voice_agent.nlu.words import has, pattern
from voice_agent.skills.api import Answer, Arguments, Match, Request, Skill
from voice_agent.skills.vocabulary import stray_words

_CUES = ("repeat.again", "repeat.missed")


class SayAgain(Skill):
    name = "repeat"
    description = "Says your last reply again, word for word."
    ability = "repeat yourself"
    parameters = {"type": "object", "properties": {}}  # noqa: RUF012
    read_only = True
    last_counts = True
    ends_turn = True  # what comes with it is an excuse, such as "I was miles away"

    def parse(self, request: Request, intent: str) -> Match | None:
        """ "What did you say about Paris?" is left to the model, which has the history."""
        stray = stray_words(request.words, *_CUES, "repeat.around")
        # Tidying takes the first word off "so what".
        said = request.words if request.talk else request.plain
        if not has(request.words, *_CUES) or has(said, "repeat.otherwise"):
            return None
        if pattern("repeat.adverbs").fullmatch(request.words):
            return None  # it may as well ask for another joke
        # Above a skill that waits for a detail, and would take these words for it.
        return Match(0.95) if not stray else Match(0.7) if stray == 1 and has(request.words, "repeat.again") else None

    def check(self, request: Request, arguments: Arguments) -> bool:
        return self.parse(request, "") is not None

    async def consider(self, request: Request, arguments: Arguments) -> Answer:
        return Answer(request.last_reply or request.line("repeat.nothing"))
