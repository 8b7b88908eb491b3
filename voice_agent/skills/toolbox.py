"""The skills that are installed, and which of them a message asks for."""

import asyncio
import logging
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from voice_agent.errors import VoiceAgentError
from voice_agent.language import has_han
from voice_agent.llm import Tool, ToolCall
from voice_agent.persona.model import Persona
from voice_agent.skills.api import Arguments, Match, Request, Skill
from voice_agent.skills.runner import Runner
from voice_agent.skills.words import plain_words
from voice_agent.storage.database import Database


@dataclass(frozen=True)
class SkillsConfig:
    enabled: bool = True
    disabled: Collection[str] = ()  # skills, by name
    tool_calls: bool = False  # whether the model is offered them
    search: str | None = None  # "ddgs", or the URL of a SearXNG server
    allowed_tools: Collection[str] = ()  # MCP tools that need not ask, by their names as skills


if TYPE_CHECKING:
    from voice_agent.skills.external import ExternalSkills

log = logging.getLogger(__name__)

THRESHOLD = 0.5
# A longer message is no command, and a careless pattern could take long over it.
MOST_CHARACTERS = 500


@dataclass(frozen=True)
class Choice:
    skill: Skill
    arguments: Arguments
    follows: bool = False  # it answers the skill's own question


class Toolbox:
    def __init__(
        self,
        database: Database,
        config: Callable[[], SkillsConfig] = SkillsConfig,
        is_owner: Callable[[str], bool] = lambda _: True,
    ) -> None:
        self.config = config
        self.runner = Runner(database)
        self.outside: ExternalSkills | None = None
        self._is_owner = is_owner
        self._skills: dict[str, Skill] = {}

    @property
    def notice(self) -> str | None:
        return " ".join(self.outside.problems) if self.outside and self.config().enabled else None

    async def prepare(self) -> None:
        """Quick after the first time."""
        if self.outside:
            await self.outside.prepare()

    def add(self, *skills: Skill) -> None:
        for skill in skills:
            if not isinstance(skill.name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", skill.name):
                raise VoiceAgentError(
                    f"{type(skill).__name__} needs a name of up to 64 ASCII letters, digits, hyphens and underscores.",
                    "invalid",
                )
            if skill.name in self._skills:
                raise VoiceAgentError(f"There is already a skill named {skill.name}.", "name_taken")
            self._skills[skill.name] = skill

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            del self._skills[name]

    def get(self, name: str) -> Skill | None:
        return self._skills.get(name)

    def installed(self) -> list[Skill]:
        return list(self._skills.values())

    def active(self) -> list[Skill]:
        config = self.config()
        return [skill for skill in self._skills.values() if config.enabled and skill.name not in config.disabled]

    def request(self, text: str, user: str, persona: Persona, now: datetime, usual_language: str) -> Request:
        """`usual_language` is for words that show none, such as "10"."""
        plain = plain_words(text, persona.names)
        chinese = has_han(plain) or (usual_language == "zh" and not re.search("[a-z]{3}", plain))
        language: Literal["en", "zh"] = "zh" if chinese else "en"
        return Request(text, plain, language, user, self._is_owner(user), persona, now)

    def choices(self, request: Request, asked: Choice | None = None) -> list[Choice]:
        """Those over the threshold, best first. `asked` is a skill that waits for a detail, with what it knows."""
        if len(request.text) > MOST_CHARACTERS:
            return []
        rated: list[tuple[float, Choice]] = []
        for skill, known in [*([(asked.skill, asked.arguments)] if asked else []), *((s, None) for s in self.active())]:
            try:
                match: Match | None = skill.match(request) if known is None else skill.follow_up(request, dict(known))
                if match and match.confidence > THRESHOLD:
                    rated.append((match.confidence, Choice(skill, match.arguments, known is not None)))
            except Exception:
                log.exception("The rule of the skill %s failed", skill.name)
        return [choice for _, choice in sorted(rated, key=lambda each: -each[0])]

    def tools(self, user: str) -> list[Tool]:
        """The same list at every turn, since it is part of the prompt's head."""
        if not self.config().tool_calls:
            return []
        skills = (skill for skill in self.active() if self._is_owner(user) or not skill.owner_only)
        return [Tool(skill.name, skill.description, skill.parameters) for skill in skills if skill.parameters]

    async def called(self, call: ToolCall) -> Choice | None:
        """None if the model made up a tool, or its arguments do not fit."""
        skill = self._skills.get(call.name)
        if skill is None or skill not in self.active() or not skill.parameters or call.arguments is None:
            return None
        # Models write null for what they mean to leave out.
        required = skill.parameters.get("required") or ()
        arguments = {name: value for name, value in call.arguments.items() if value is not None or name in required}
        return Choice(skill, arguments) if await asyncio.to_thread(_fits, arguments, skill.parameters) else None

    async def close(self) -> None:
        await self.runner.close()
        if self.outside:
            await self.outside.close()


def _fits(arguments: Arguments, schema: Arguments) -> bool:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    try:
        # With an empty registry, a schema cannot have a URL fetched.
        kind = validators.validator_for(schema, Draft202012Validator)
        return bool(kind(schema, registry=Registry()).is_valid(dict(arguments)))
    except Exception:
        log.exception("A skill's parameters are no usable JSON Schema")
        return False
