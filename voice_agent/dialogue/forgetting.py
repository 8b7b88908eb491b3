"""Forgetting by request. One turn names what would go, and only a yes in the very next has it removed."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from itertools import dropwhile, takewhile

from voice_agent import locales
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.forget_meaning import (
    fronts_topic,
    hints_at_it,
    is_order,
    names_topic,
    scope_answered,
    scope_meant,
    speaks_of_memory,
    strange_words,
)
from voice_agent.dialogue.forget_words import is_plain, scope_in
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.language import has_han, join_text
from voice_agent.memory import Selection
from voice_agent.memory.learning import targets
from voice_agent.memory.learning.targets import Targets
from voice_agent.memory.learning.terms import shorten
from voice_agent.nlu.answers import answer_in, calls_off
from voice_agent.nlu.support import was_said
from voice_agent.nlu.tidying import tidy
from voice_agent.nlu.words import has, tokens
from voice_agent.skills.api import Act, Answer, Arguments, Ask, Match, Request, Skill
from voice_agent.storage.learning import TranscriptLine

_QUOTED_WORDS = dict.fromkeys(("zh", "yue", "ja"), 40)
_MOST_IN_A_DAY = 10_000  # messages
_NOTES_READ = 100_000
_EXCLAMATION = 4  # words; more than "oh my god" before the request is something to forget
# Both are above the reply to another skill's question, which would take the words for its subject. Only with "what I
# said" or "your memory" do they beat "forget my dentist reminder".
_SURE, _LIKELY, _UNROUTED = 0.97, 0.92, 0.91
_GUESSED, _HINTED = 0.6, 0.52  # below any skill that has read the words


class Forget(Skill):
    """Only ids reach `act`, so the skill log never holds the words. Its entry goes with the request in any case."""

    name = "forget"
    description = "Forgets the user's last message, all that they said about a topic, or everything."
    ability = "forget what you were told"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {
            "scope": {"enum": ["last", "topic", "conversation", "today", "everything"]},
            "topic": {"type": "string"},
        },
        "required": ["scope"],
        "additionalProperties": False,
    }
    samples = (
        ("forget my address, no, the thing about my boss", {"scope": "topic", "topic": "my boss"}),
        ("wipe it all, I mean only what I just said", {"scope": "last"}),
    )
    always_on = True
    ends_turn = True  # an answer to the rest could repeat the words
    timeout = 600  # the database file is rewritten

    def __init__(self, conversation: Callable[[str, str], Awaitable[Conversation]]) -> None:
        """`conversation` takes a user and a persona's id."""
        self._conversation = conversation

    def match(self, request: Request) -> Match | None:
        """The answer to the offer that follows the forgetting of everything, or words too plain to need the router."""
        offers = tuple(locales.line(language, "forget.those_too") for language in locales.languages())
        if request.last_skill == self.name and request.last_reply.rstrip().endswith(offers):
            agreed = answer_in(request.text, request.persona.names, request.last_reply)
            if agreed is not None:
                return Match(_SURE, {"belongings": agreed})
        scope = scope_in(request.words, request.text) if is_plain(request.words) else None
        # A topic could run on into a second request, which only the router splits off.
        runs_on = scope and not set(scope.get("topic", "")).isdisjoint(",.;，。；")
        if scope and not runs_on:
            return Match(_UNROUTED, scope)
        return Match(_HINTED, {"intent": ""}) if hints_at_it(request.words) and _is_order(request) else None

    def parse(self, request: Request, intent: str) -> Match | None:
        # In "forget that, tell me a joke" it only changes the subject.
        if calls_off(request.words) and request.talk and not _talk_before(request):
            return None
        if scope := scope_in(request.words, request.text):
            confidence = _SURE if has(request.words, "forget.said", "forget.memory") else _LIKELY
            return Match(confidence, {**scope, "intent": intent})
        if calls_off(request.words) and fronts_topic(_aside(request), request.words):
            # "My diet, forget it" is an idiom, unless the persona is told to.
            return Match(_GUESSED, {"intent": "topic"}) if has(request.text, "forget.wanting") else None
        return Match(_GUESSED, {"intent": intent}) if _is_order(request) and not _restated(request) else None

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        scope = scope_answered(request.words)
        return Match(_LIKELY, {**arguments, **scope}) if scope else None

    def check(self, request: Request, arguments: Arguments) -> bool:
        topic = arguments.get("topic", "").strip()
        return arguments["scope"] != "topic" or (bool(topic) and was_said(topic, request.words))

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        if "belongings" in arguments:
            return Act({"belongings": True}) if arguments["belongings"] else Answer(request.line("forget.kept"))
        conversation = await self._conversation(request.user, request.persona.id)
        asked = arguments.get("asked", request.message_id)
        if not (scope := await _settled(conversation, request, arguments)):
            return None
        arguments = scope
        if arguments["scope"] == "unsure":
            return Ask(request.line("forget.which"), {"asked": asked})
        # From the whole message, since "and that goes for all of you" is split off as talk.
        everyone = has(request.text, "forget.everyone")
        if arguments["scope"] == "everything":
            return Act(
                {"everyone": everyone}, request.line("forget.everything_everyone" if everyone else "forget.everything")
            )
        ours = request.persona.id
        if arguments["scope"] in ("conversation", "today"):
            if not (lately := await _sitting(conversation, request, arguments["scope"] == "today")):
                return Answer(request.line("forget.nothing"))
            return Act({"ids": {ours: lately}, "asked": asked}, request.line(f"forget.{arguments['scope']}"))
        if arguments["scope"] == "topic":
            personas = await conversation.eraser.personas_of(request.user) if everyone else [ours]
            found = {each: await _about(conversation, request, each, arguments["topic"]) for each in personas}
        else:
            found = {ours: _last_said(await _recent(conversation, request), request)}
        if not (ids := {persona: each.ids for persona, each in found.items() if each.ids}):
            if otherwise := arguments.get("otherwise"):
                return await self.consider(request, {"scope": otherwise})
            return Answer(request.line("forget.nothing"))
        said = tuple(line for each in found.values() for line in each.said)
        whole = Targets(said, notes=tuple(note for each in found.values() for note in each.notes))
        return Act({"ids": ids, "asked": asked}, _question(whole, request))

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        user, ours, yes = request.user, request.persona.id, request.message_id
        conversation = await self._conversation(user, ours)
        eraser, gone, kept = conversation.eraser, list[str](), ""
        conversation.forgotten = {yes: gone}
        if "belongings" in arguments:
            await eraser.remove_belongings(user)
            return Answer(request.line("forget.removed"))
        if "ids" in arguments:
            # The request and the question both repeat the words.
            asking = dropwhile(lambda line: line.id != arguments["asked"], await _recent(conversation, request))
            by_persona = {**arguments["ids"], ours: [*arguments["ids"].get(ours, ()), *(line.id for line in asking)]}
            for persona, ids in by_persona.items():
                gone += (await eraser.forget(user, persona, ids, by=yes)).messages.get(ours, ())
        else:
            personas = await eraser.personas_of(user) if arguments["everyone"] else [ours]
            gone += (await eraser.forget_all(user, personas, by=yes)).messages.get(ours, ())
            kept = await eraser.belongings(user, request.language)
        offer = [request.line("forget.still_has", kept=kept), request.line("forget.those_too")] if kept else []
        return Answer(join_text([request.line("forget.done"), *offer]))


def _before(lines: Sequence[TranscriptLine], request: Request) -> list[TranscriptLine]:
    return list(takewhile(lambda line: line.id != request.message_id, lines))


async def _recent(conversation: Conversation, request: Request) -> list[TranscriptLine]:
    messages = await conversation.log.latest(MOST_MESSAGES)
    return _before([TranscriptLine(each.id, each.role, each.text) for each in messages], request)


async def _sitting(conversation: Conversation, request: Request, today: bool) -> list[str]:
    """The ids of the messages of this conversation, and with `today` of the day's earlier ones too."""
    stored = [each for each in await conversation.log.latest(_MOST_IN_A_DAY) if each.id != request.message_id]
    ours = conversation.new_message("user", "").conversation_id
    midnight = request.now.replace(hour=0, minute=0, second=0, microsecond=0)
    return [each.id for each in stored if each.conversation_id == ours or (today and each.time >= midnight)]


async def _about(conversation: Conversation, request: Request, persona: str, topic: str) -> Targets:
    memory, owners = conversation.memory, (request.user, persona)
    lines = _before(await memory.transcript(*owners), request)
    notes = await memory.browse(*owners, Selection(["fact", "summary", "diary"], superseded=None), _NOTES_READ)

    def find() -> Targets:
        if (found := targets.about(topic, lines, notes)).ids:
            return found
        # Some of its words may be part of the asking, as in "the whole Oslo business", or may never have been said.
        told = targets.told(words := strange_words(topic), lines)
        return targets.about(" ".join(told), lines, notes) if told and 2 * len(told) >= len(words) else found

    return await asyncio.to_thread(find)


def _restated(request: Request) -> bool:
    """Whether another request in the message says it more plainly or says it again, as after "all of you"."""
    before, _, after = (tidy(each) for each in request.text.replace(request.talk, "", 1).partition(request.words))
    return any(scope_in(each, request.text) for each in (before, after)) or speaks_of_memory(after)


def _aside(request: Request) -> str:
    """A few words beside the request may be its object, as in "the Oslo business, get rid of it"."""
    talk = tidy(request.talk)
    return talk if len(tokens(talk)) <= _EXCLAMATION * (1 + has_han(talk)) else ""


def _is_order(request: Request) -> bool:
    return is_order(request.words, request.text)


async def _settled(conversation: Conversation, request: Request, arguments: Arguments) -> Arguments | None:
    """Weigh the scope that the words give, if any, against the router's intent and what the user has spoken of."""

    async def meant(intent: str) -> Arguments | None:
        message, told = join_text([_aside(request), request.words]), []
        if words := strange_words(message):
            lines = _before(await conversation.memory.transcript(request.user, request.persona.id), request)
            told = await asyncio.to_thread(targets.told, words, lines)
        return scope_meant(intent, message, told)

    intent, scope = arguments.get("intent"), arguments.get("scope")
    if scope is None:
        leans = intent or Forget.name in await conversation.skills.toolbox.leanings([request.text])
        return await meant(intent or "") if leans else None
    if scope == "last" and fronts_topic(_aside(request), request.words):
        guess = await meant("topic")
        return guess if guess and guess["scope"] == "topic" else arguments
    if scope == "topic" and intent in ("last", "everything") and not names_topic(arguments["topic"], request.words):
        guess = await meant(intent)
        return guess if guess and guess["scope"] != "unsure" else arguments
    return arguments


def _last_said(lines: Sequence[TranscriptLine], request: Request) -> Targets:
    """With all that followed it. An earlier request, and its yes or no, are not what "that" means."""
    talk, names = _talk_before(request), request.persona.names
    tells = len(strange_words(talk)) > 1 and (len(tokens(talk)) > _EXCLAMATION or has(talk, "facts.oneself"))
    if tells and not has(talk, "forget.pointers", "forget.said", "forget.regrets"):
        return Targets((TranscriptLine(request.message_id, "user", talk),))
    said = [index for index, line in enumerate(lines) if line.role == "user"]

    def asks(index: int) -> bool:
        replies = lines[index + 1 : index + 2]
        return _asks(lines[index].text, names) or any(_own_lines().search(each.text) for each in replies)

    while said:
        answered = answer_in(lines[said[-1]].text, names, "forget") is not None and said[1:] and asks(said[-2])
        if not answered and not asks(said[-1]):
            return Targets((lines[said[-1]],), tuple(lines[said[-1] + 1 :]))
        said.pop()
    return Targets((TranscriptLine(request.message_id, "user", talk),)) if talk else Targets()


def _talk_before(request: Request) -> str:
    """As in "I took the money. Forget I said that"."""
    first = next(iter(tokens(request.talk)), None)
    return request.talk if first and request.text.find(first[0]) < request.text.rfind(request.words[:2]) else ""


def _asks(text: str, names: Sequence[str]) -> bool:
    return scope_in(tidy(text, names), text) is not None


@cache
def _own_lines() -> re.Pattern[str]:
    """The ends of this skill's replies to a request."""
    kinds = ("one", "many", "notes", "everything", "everything_everyone", "conversation", "today", "which", "nothing")
    tables = [locales.section(language, "forget", "lines") for language in locales.languages()]
    ends = (table[kind].rpartition("}")[2] for table in tables for kind in kinds if kind in table)
    return re.compile(f"(?:{'|'.join(map(re.escape, ends))})$")


def _question(found: Targets, request: Request) -> str:
    said = [line for line in found.said if not _asks(line.text, request.persona.names)] or found.said
    kind = "many" if said[1:] else "one" if said else "notes"
    quote = shorten(
        " ".join((said[-1].text if said else found.notes[0].text).split()), _QUOTED_WORDS.get(request.language, 20)
    )
    ending = "" if quote[-1:] in ".!?…。！？" else request.line("forget.full_stop")
    return request.line(f"forget.{kind}", quote=quote + ending, count=len(said))
