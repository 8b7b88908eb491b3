"""Which messages call for a look, and taking it."""

import re
from functools import cache

from voice_agent import locales
from voice_agent.features.vision.model import VisionModel
from voice_agent.features.vision.sharing import Sharing
from voice_agent.language import has_han
from voice_agent.llm import TakesNoImages
from voice_agent.memory.learning.questions import is_question
from voice_agent.nlu.classifier import Floats
from voice_agent.nlu.router import CHAT, Examples, Route, Router
from voice_agent.nlu.tidying import bare
from voice_agent.nlu.words import has, tokens
from voice_agent.persona.prompt import without_template_tokens
from voice_agent.skills import Act, Answer, Arguments, Match, Request, Skill, SkillError
from voice_agent.skills.runner import Unlogged

LOOK_SECONDS = 120  # a model on a CPU may first have to be loaded, and then takes long over a picture
# Confidences. Unless the words plainly ask for a look, every other skill that can read them comes first.
_FIRST, _LAST_RESORT = 0.99, 0.51
_PLAIN = 0.7  # likeness of wording to the nearest example
_SURELY_NAMED = 0.6  # with nothing shared, a doubtful case is left to the chat model
# Someone who shares a view is likely to ask about it, so plain talk has only this share of its score.
_TALK_WEIGHT = 0.4
_LEAST_FOR_A_STATEMENT = 0.4
_BRIEF = 14  # words or Chinese characters; a longer question is held to the same
_MOST_SENTENCES = 4  # from the end of a message
_SENTENCE = re.compile(r"\w[^.!?。！？*\n]*[?？]?")


class LookRouter(Router):
    """It is asked only while something is shared, so "what's this?" takes nothing from the other skills."""

    least_by_meaning = least_by_wording = 0.15

    def examples(self, language: str) -> Examples:
        return _examples(language)

    def is_plain(self, words: str) -> bool:
        """Whether they are all but one of the examples. It is quick once the router is warm."""
        examples = self.examples("zh" if has_han(words) else "en")
        likeness = examples.wording.likeness(bare(words))
        topic, _ = examples.intents[examples.labels[likeness.argmax()]]
        return topic != CHAT and bool(likeness.max() >= _PLAIN)

    async def routes_of(self, text: str) -> list[Route]:
        said = [each for each in _SENTENCE.findall(text)[-_MOST_SENTENCES:] if bare(each)]
        routings = await self.route(list(map(bare, said)))
        return [
            route
            for sentence, routing in zip(said, routings, strict=True)
            for route in routing.routes
            if route.confidence >= _LEAST_FOR_A_STATEMENT or (is_question(sentence) and len(tokens(sentence)) <= _BRIEF)
        ]


class LookExamples(Examples):
    def totals(self, scores: Floats) -> dict[str, float]:
        totals = super().totals(scores)
        return totals | {CHAT: _TALK_WEIGHT * totals[CHAT]}


@cache
def _examples(language: str) -> Examples:
    kinds: dict[str, list[str]] = locales.table("vision.kinds", language)
    own = [(CHAT if kind == "talk" else Look.name, kind, each) for kind in kinds for each in kinds[kind]]
    taken = {sentence for _, _, sentence in own}
    talk = (each for kind in locales.section(language, CHAT, "examples").values() for each in kind)
    return LookExamples([*own, *((CHAT, "talk", each) for each in talk if each not in taken)])


class Look(Skill):
    name = "look"
    description = "Looks at the screen, window, camera or picture that you are sharing, when you ask about it."
    always_on = True  # sharing is its switch
    read_only = True
    runs_again = True  # the log holds none of what it saw
    timeout = 2 * LOOK_SECONDS  # its own deadline comes first, and has its own words

    def __init__(self, sharing: Sharing, model: VisionModel, router: LookRouter) -> None:
        self._sharing, self._model, self._router = sharing, model, router

    def match(self, request: Request) -> Match | None:
        if self._sharing.page_of(request.user):
            return Match(_FIRST if self._router.is_plain(request.words) else _LAST_RESORT)
        return Match(_LAST_RESORT) if not request.persona.story and has(request.plain, "vision.things") else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act | None:
        page = self._sharing.page_of(request.user)
        if page and (page.new_picture or page.asked_in == request.message_id):
            return Act()
        routes = await self._router.routes_of(request.text)
        if page:
            return Act() if routes else None
        named = any(route.intent == "named" and route.confidence >= _SURELY_NAMED for route in routes)
        return Answer(request.line("vision.nothing_shared")) if named else None

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        """It comes after the commit, so no frame is taken for words that were only the start of a sentence."""
        if not (page := self._sharing.page_of(request.user)):
            raise SkillError(request.line("vision.nothing_shared"))
        source = request.line(f"vision.{page.sources[-1]}")
        if page.new_picture:
            page.new_picture, page.asked_in = False, request.message_id
        if await self._model.is_missing():
            raise SkillError(request.line("vision.no_model"))
        if not (frame := await page.take_frame()):
            raise SkillError(request.line("vision.no_frame"))
        question = request.line("vision.question", words=without_template_tokens(request.text))
        try:
            async with page.while_open(LOOK_SECONDS):
                seen = await self._model.look(frame, question)
        except TimeoutError:
            raise SkillError(request.line("vision.too_slow")) from None
        except TakesNoImages:
            raise SkillError(request.line("vision.no_model")) from None
        return Unlogged(notes=[request.line("vision.seen", source=source, seen=seen)])
