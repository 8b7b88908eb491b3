"""What the author of a skill works with.

A skill is used in three steps. `parse` or `match` reads the words, `consider` decides what to do about them, and `act`
does it. The first two run on drafts that may be thrown away, so they must leave no trace. Arguments are JSON values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from voice_agent import locales
from voice_agent.errors import VoiceAgentError
from voice_agent.nlu.support import supports
from voice_agent.persona.model import Persona

Arguments = Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """One thing that a user said, and who said it to whom."""

    text: str  # as it was said
    plain: str  # in lower case, without punctuation, and without the persona's name at either end
    language: str  # the code of the one that the user spoke, whatever the persona's
    user: str
    is_owner: bool
    persona: Persona  # its `id` and `name` are offered
    now: datetime  # in the user's time zone
    # This one request, in the user's spelling, without fillers or courtesies, and with second thoughts applied.
    words: str = ""
    talk: str = ""  # whatever the message held besides requests
    last_reply: str = ""  # what the persona said just before
    last_skill: str | None = None  # the skill that answered one of the last two messages, for "cancel it"
    message_id: str = ""  # of the message that it is in, which a draft has not stored yet

    def line(self, key: str, /, **fields: object) -> str:
        """A line from `locales`, in the user's language."""
        return locales.line(self.language, key, **fields)

    def pick(self, english: str, chinese: str) -> str:
        """The one that is in the user's language."""
        return chinese if self.language == "zh" else english


@dataclass(frozen=True)
class Match:
    """The highest confidence wins, if it is above 0.5. Give 0.9 where the whole message fits a rule."""

    confidence: float
    arguments: Arguments = field(default_factory=dict)


@dataclass(frozen=True)
class Unparsed:
    """From `parse`: the request is for this skill, but not every word of it is accounted for.

    The model is asked for arguments that fit `parameters`, and they go to `consider` if they pass `check`. Failing
    that the user is asked `question`, and the reply goes to `follow_up` with `arguments`. Without a question, the user
    is asked to say it another way.
    """

    question: str = ""
    arguments: Arguments = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    """A `line` that is said as it stands, or `notes` for the model to put in the persona's words, or both in turn.

    From `act`, `undo` is what `Skill.undo` will be given, perhaps after a restart. None means no way back.
    """

    line: str = ""
    notes: Sequence[str] = ()
    undo: Arguments | None = None


@dataclass(frozen=True)
class Ask:
    """Ask for a missing detail. The next message goes to `follow_up`, with these arguments."""

    question: str
    arguments: Arguments = field(default_factory=dict)


@dataclass(frozen=True)
class Act:
    """Have `act` called with these arguments: at once, or after a yes to the question in `confirm`.

    An action that deletes or spends gives `confirm_if_inferred`, which is asked where a model chose the arguments.
    """

    arguments: Arguments = field(default_factory=dict)
    confirm: str = ""
    confirm_if_inferred: str = ""
    in_earnest: bool = False  # it cannot be part of a story, so story mode need not ask: hushing an alarm, say


class SkillError(VoiceAgentError):
    """The skill could not do it, and nothing has changed. The message is said to the user, so use their language."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "skill")


class Skill:
    """Set `name`, and override the methods that you need."""

    name: str = ""  # up to 64 ASCII letters, digits, hyphens and underscores; it is stored in the log
    description: str = ""  # one sentence, for the model and the page
    parameters: Arguments | None = None  # a JSON Schema of the arguments; with one, models may call it as a tool
    # Sentences that ask for it, or lists of them by intent. A built-in skill's are in `locales`, under its name.
    examples: Sequence[str] | Mapping[str, Sequence[str]] = ()
    # Requests with the arguments that they should get, to show a model that is asked for some. Two or three will do.
    samples: Sequence[tuple[str, Arguments]] = ()
    ability: str = ""  # a few words that follow "You can" in the prompt, such as "set timers"
    ends_turn: bool = False  # other talk in the same message gets no answer
    last_counts: bool = False  # several requests for it in one message are one wish: "too loud, turn it down"
    owner_only: bool = False
    always_on: bool = False  # it answers even with the `skills` setting off
    read_only: bool = False  # `act` changes nothing, so "undo that" passes over it
    runs_again: bool = False  # for another reply to the same message, where others' results are told again from the log
    scene_action: str | None = None  # a scene may forbid it by this name; the default is `name`
    timeout: float = 10  # seconds, for each of `consider`, `act` and `undo`

    def offered(self, persona: Persona) -> bool:
        """Whether this persona's model is told of it, as an ability and as a tool."""
        return True

    def match(self, request: Request) -> Match | None:
        """Whether the words ask for this skill. It runs on the event loop for every message, so it must be quick."""
        return None

    def parse(self, request: Request, intent: str) -> Match | Unparsed | None:
        """Read `request.words`, which are nearest in meaning to the examples of `intent`. It must be quick.

        Give a `Match` only if every word is accounted for, and None if the words are no request for this skill.
        """
        if not self.examples:
            return None
        return Unparsed() if self.parameters and self.parameters.get("properties") else Match(0.8, {})

    def check(self, request: Request, arguments: Arguments) -> bool:
        """Whether the user's words bear out the arguments that a model chose, which already fit `parameters`.

        By default, each number must have been said, and half the words of any free text.
        """
        return supports(request.words or request.text, arguments, self.parameters or {})

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Ask | Act | None:
        """What to do. It may read, but not write. None leaves the message to ordinary chat.

        The arguments come from `parse`, `match` or `follow_up`, or from a model, and then they fit `parameters`.
        """
        return Act(arguments)

    def follow_up(self, request: Request, arguments: Arguments) -> Match | None:
        """Read the reply to an `Ask`, and add it to the arguments, which then go to `consider` again.

        Return None if the message is about something else. It competes with every skill's `match`, and wins a tie.
        "Never mind" and the like do not get here.
        """
        return None

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        """Do it. The user has finished speaking, and it runs to its end even if they interrupt or hang up.

        A request that succeeded is not repeated. One that failed or timed out may be, with the same `key`.
        If the user corrects the request, `undo` is called first, and the new `act` has a new key.
        """
        raise NotImplementedError(f"The skill {self.name} has no act method.")

    async def stands(self, request: Request, data: Arguments) -> bool:
        """Whether all that an action did is still so, given the `undo` of its answer. If not, it is not told again."""
        return True

    async def can_undo(self, request: Request, data: Arguments) -> bool:
        """Whether `undo` could still work. If not, the page's log does not offer it."""
        return True

    async def undo(self, request: Request, data: Arguments) -> Answer:
        """Take back an action, given the `undo` of its answer. Raise `SkillError` if it is too late."""
        raise NotImplementedError(f"The skill {self.name} has no undo method.")
