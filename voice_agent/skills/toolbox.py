"""The skills that are installed, and which of them a message asks for."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from tts.clause import guess_language
from voice_agent import locales
from voice_agent.errors import VoiceAgentError
from voice_agent.language import join_text
from voice_agent.llm import Tool, ToolCall
from voice_agent.nlu.answers import answer_in
from voice_agent.nlu.glossary import is_parsed
from voice_agent.nlu.router import Router
from voice_agent.nlu.splitting import compile_patterns, split
from voice_agent.nlu.support import mentions
from voice_agent.nlu.tidying import tidy
from voice_agent.nlu.words import pattern, plain_words
from voice_agent.persona.model import Persona
from voice_agent.skills import translated
from voice_agent.skills.api import Arguments, Request, Skill
from voice_agent.skills.external import ExternalSkills
from voice_agent.skills.inference import fits
from voice_agent.skills.runner import Runner
from voice_agent.skills.understanding import MOST_CHARACTERS, Choice, Understanding, understand
from voice_agent.storage.database import Database

log = logging.getLogger(__name__)

MOST_EXAMPLES = 200  # of one skill
_ONLY_ANSWERED = ("clock", "repeat")  # topics
_MOST_READ_OUT = 200  # characters of a call's arguments


@dataclass(frozen=True)
class SkillsConfig:
    enabled: bool = True
    disabled: Collection[str] = ()  # skills, by name
    tool_calls: bool = False  # whether the model is offered them
    search: str | None = None  # "ddgs", or the URL of a SearXNG server
    allowed_tools: Collection[str] = ()  # MCP tools that need not ask, by their names as skills


class Toolbox:
    def __init__(
        self,
        database: Database,
        config: Callable[[], SkillsConfig] = SkillsConfig,
        is_owner: Callable[[str], bool] = lambda _: True,
        router: Router | None = None,
    ) -> None:
        self.config = config
        self.runner = Runner(database)
        self.router = router or Router()
        self.outside: ExternalSkills | None = None
        self._is_owner = is_owner
        self._skills: dict[str, Skill] = {}
        self._examples: dict[str, Mapping[str, Sequence[str]]] = {}

    @property
    def notice(self) -> str | None:
        return " ".join(self.outside.problems) if self.outside and self.config().enabled else None

    def warm(self, language: str, embedder_loaded: Callable[[], Awaitable[None]]) -> None:
        """Get the router ready in the background, so that the first turn does not wait for it."""

        async def work() -> None:
            await self.prepare()
            await asyncio.to_thread(compile_patterns)
            await self.router.warm(language)
            await embedder_loaded()
            await self.router.warm(language)

        self.runner.spawn(work(), patient=False)

    async def prepare(self) -> None:
        """Quick after the first time."""
        if self.outside:
            await self.outside.prepare(self.config().enabled)

    def add(self, *skills: Skill) -> None:
        for skill in skills:
            if not isinstance(skill.name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", skill.name):
                raise VoiceAgentError(
                    f"{type(skill).__name__} needs a name of up to 64 ASCII letters, digits, hyphens and underscores.",
                    "invalid",
                )
            if skill.name in self._skills:
                raise VoiceAgentError(f"There is already a skill named {skill.name}.", "name_taken")
            self._examples |= {skill.name: _by_intent(skill)} if skill.examples else {}
            self._skills[skill.name] = skill
        self.router.teach(self._examples)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            del self._skills[name]
            self._examples.pop(name, None)
        self.router.teach(self._examples)

    def get(self, name: str) -> Skill | None:
        return self._skills.get(name)

    def installed(self) -> list[Skill]:
        return list(self._skills.values())

    def active(self) -> list[Skill]:
        config = self.config()
        on = (skill for skill in self._skills.values() if config.enabled or skill.always_on)
        return [skill for skill in on if skill.name not in config.disabled]

    def request(self, text: str, user: str, persona: Persona, now: datetime, usual_language: str) -> Request:
        """`usual_language` is for words that show none, such as "10"."""
        plain = plain_words(text, persona.names)
        language = guess_language(plain, usual_language) if re.search("[a-z]{3}|[^ -~]", plain) else usual_language
        language = "zh" if language == "yue" else language  # which the Mandarin parsers read best
        words = tidy(text, persona.names) if len(text) <= MOST_CHARACTERS else text
        return Request(text, plain, language, user, self._is_owner(user), persona, now, words)

    async def understand(self, request: Request, asked: tuple[Skill, Arguments] | None = None) -> Understanding:
        """`asked` is a skill that waits for a detail, with what it knows."""
        return await understand(request, self.active(), self.router, asked)

    async def leanings(self, messages: Sequence[str]) -> frozenset[str]:
        """The topics that any of these could be a request for, or an offer of."""
        texts = [pattern("claims.offers").sub("", text[-MOST_CHARACTERS:]) for text in messages]
        splits = [await split(text, (), self.router) for text in texts]
        return frozenset(topic for each in splits for topic in each.leanings)

    def is_action(self, topic: str) -> bool:
        """Whether a request for it could be falsely said to have been done."""
        skill = self._skills.get(topic)
        return not (skill and skill.read_only) and topic not in _ONLY_ANSWERED

    def abilities(self, user: str, persona: Persona) -> str:
        """What the persona can and cannot do, for the prompt's head. It changes only with the skills that are on."""
        skills = self._offered(user, persona)
        can = "; ".join(dict.fromkeys(skill.ability for skill in skills if skill.ability))
        if not can:
            return "You can only talk: you cannot set reminders, control devices or contact anyone."
        rest = "Without a tool for it, you cannot" if self.config().tool_calls else "You cannot"
        return f"When asked, you can {can}. {rest} do anything else, such as control devices or contact anyone."

    def tools(self, user: str, persona: Persona) -> list[Tool]:
        """The same list at every turn, since it is part of the prompt's head. A story's model gets none."""
        if not self.config().tool_calls or persona.story:
            return []
        skills = self._offered(user, persona)
        return [Tool(skill.name, skill.description, skill.parameters) for skill in skills if skill.parameters]

    def _offered(self, user: str, persona: Persona) -> list[Skill]:
        skills = self.active() if self.config().enabled else []
        return [each for each in skills if each.offered(persona) and (self._is_owner(user) or not each.owner_only)]

    async def called(self, call: ToolCall, request: Request, context: Sequence[str] = ()) -> Choice | None:
        """None if the model made up a tool, or the user's words do not support the call.

        `context` is what was said just before, if the message may be a reply to it.
        """
        skill = self._skills.get(call.name)
        if skill is None or skill not in self.active() or not skill.parameters or call.arguments is None:
            return None
        said = [*(context if answer_in(request.text) is not False else ()), request.words]
        heard = replace(request, words=join_text(said))
        if (arguments := await _fitting(skill, call.arguments, request)) is None:
            return None
        choice, borne_out = Choice(skill, request, arguments, inferred=True), _checked(skill, heard, arguments)
        if _is_foreign(skill, request):
            found = await self.understand(request)
            meant = found.leanings | {each.skill.name for reading in found.readings for each in reading}
            return choice if borne_out and (skill.read_only or skill.name in meant) else None
        if skill.examples or skill.name in locales.topics():
            asked = borne_out and (skill.read_only or skill.name in await self.leanings(said))
            return choice if asked else None
        # Of another's skill only its description is known, and its arguments may rightly be worked out, as a date is.
        written = " ".join(map(str, arguments.values()))
        if not mentions(heard.words, f"{skill.name} {skill.description} {written}".replace("_", " ")):
            return None
        question = request.line(
            "skills.use_tool", tool=skill.name.replace("_", " "), arguments=written[:_MOST_READ_OUT]
        )
        return choice if borne_out or skill.read_only else replace(choice, confirm=question)

    async def inferred(self, skill: Skill, request: Request, written: Arguments | None) -> Choice | None:
        """The arguments that a model was asked for, if they fit the skill's schema and what was said."""
        arguments = None if written is None else await _fitting(skill, written, request)
        if arguments is None or not _checked(skill, request, arguments):
            return None
        return Choice(skill, request, arguments, inferred=True)

    async def close(self) -> None:
        await self.runner.close()
        await self.router.close()
        if self.outside:
            await self.outside.close()


async def _fitting(skill: Skill, written: Arguments, request: Request) -> Arguments | None:
    schema = skill.parameters or {}
    written = translated.readable(written, request.language) if _is_foreign(skill, request) else written
    # Models write null for what they mean to leave out.
    required = schema.get("required") or ()
    arguments = {name: value for name, value in written.items() if value is not None or name in required}
    return arguments if await asyncio.to_thread(fits, arguments, schema) else None


def _is_foreign(skill: Skill, request: Request) -> bool:
    """Whether it is one of ours, which cannot read the request."""
    return skill.name in locales.topics() and not is_parsed(request.language)


def _checked(skill: Skill, request: Request, arguments: Arguments) -> bool:
    try:
        if _is_foreign(skill, request):
            return translated.borne_out(skill, request, arguments)
        return skill.check(request, arguments)
    except Exception:
        log.exception("The check of the skill %s failed", skill.name)
        return False


def _by_intent(skill: Skill) -> Mapping[str, Sequence[str]]:
    given = skill.examples if isinstance(skill.examples, Mapping) else {skill.name: skill.examples}
    lists = [each for each in given.values() if isinstance(each, list | tuple)]
    sentences = [sentence for each in lists for sentence in each]
    if len(lists) < len(given) or not all(isinstance(each, str) and each.strip() for each in sentences):
        raise VoiceAgentError(
            f"The examples of {skill.name} must be a list of sentences, or lists by intent.", "invalid"
        )
    if len(sentences) > MOST_EXAMPLES:
        raise VoiceAgentError(f"{skill.name} has {len(sentences)} examples. The limit is {MOST_EXAMPLES}.", "invalid")
    return given
