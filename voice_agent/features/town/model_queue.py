"""The one queue for all that the town asks of a model: the most important first, within an hourly budget."""

import ipaddress
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime, timedelta

from tts.address import parse_address
from voice_agent.features.town import prompts
from voice_agent.features.town.store import OWNER
from voice_agent.features.town.tick import Decision, PendingChoice
from voice_agent.features.town.world import World
from voice_agent.guard.blocked import contains_term
from voice_agent.llm import LlmConfig
from voice_agent.memory import Memory, Selection
from voice_agent.memory.learning import ChainConfig
from voice_agent.memory.learning.digest import Question
from voice_agent.settings import Settings

Ask = Callable[[Question], Awaitable[str | None]]
HOUR_S = 3600
# A model that gives this many useless answers in a row is left alone for an hour, and then for longer each time.
PATIENCE, LONGEST_REST_S = 4, 24 * HOUR_S
_KEPT_FOR_THE_IMPORTANT, _IMPORTANT = 0.25, 0.6  # a share of the budget, and an importance
_RECALL_TOKENS, _YESTERDAYS = 100, 4


def may_cost(settings: Settings) -> bool:
    """Whether a background model is not plainly free: on another machine, behind a key, or one of Ollama's cloud."""
    chain = ChainConfig.of(settings)
    return not all(map(_is_free, filter(None, (chain.summary, chain.backup))))


def may_ask(settings: Settings) -> bool:
    return settings.town_model == "any" or (settings.town_model == "local" and not may_cost(settings))


def _is_free(model: LlmConfig) -> bool:
    if not model.url:
        return True
    try:
        host = parse_address(model.url).host
        here = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
    return here and not model.api_key and not (model.model or "").endswith("cloud")


class ModelQueue:
    """`seconds` is the clock that the budget goes by."""

    def __init__(
        self, ask: Ask, memory: Memory, settings: Callable[[], Settings], seconds: Callable[[], float]
    ) -> None:
        self.calls = self.used = 0
        self.answers: dict[int, Decision] = {}  # until the next tick takes them
        self._ask, self._memory, self._settings, self._seconds = ask, memory, settings, seconds
        self._waiting: list[PendingChoice] = []
        self._asked: deque[float] = deque()
        self._useless, self._rests_until, self._model = 0, 0.0, ChainConfig.of(settings())

    @property
    def calls_this_hour(self) -> int:
        while self._asked and self._seconds() - self._asked[0] >= HOUR_S:
            self._asked.popleft()
        return len(self._asked)

    @property
    def resting(self) -> bool:
        if (model := ChainConfig.of(self._settings())) != self._model:
            self._useless, self._rests_until, self._model = 0, 0.0, model
        return self._useless >= PATIENCE and self._seconds() < self._rests_until

    def post(self, pending_choices: Iterable[PendingChoice], now: datetime) -> None:
        self._waiting = [each for each in (*self._waiting, *pending_choices) if each.deadline > now]

    def next(self) -> PendingChoice | None:
        settings = self._settings()
        if not self._waiting or not may_ask(settings) or self.resting:
            return None
        best = max(self._waiting, key=lambda each: each.importance)
        share = 1 if best.importance >= _IMPORTANT else 1 - _KEPT_FOR_THE_IMPORTANT
        return best if self.calls_this_hour < settings.town_calls_per_hour * share else None

    async def consult(self, world: World, now: datetime, language: str) -> bool:
        """Ask about the next dilemma, and say whether there was one. A call that is cancelled still counts."""
        if not (pending := self.next()):
            return False
        if not {pending.resident, *(pending.entry.own if pending.entry else ())} <= world.members.keys():
            self._waiting.remove(pending)
            return True
        asked = prompts.question(world, pending, await self._recall(world, pending, now, language), language)
        if self.next() is not pending:  # its time, or the user's consent, has run out meanwhile
            return True
        self._waiting.remove(pending)
        self._asked.append(self._seconds())
        self.calls += 1
        answer = prompts.read(world, pending, asked, await self._ask(asked) or "", language)
        if answer and not contains_term("\n".join(answer.lines), tuple(self._settings().blocked_terms)):
            self.answers[pending.id], self.used, self._useless = answer, self.used + 1, 0
        else:
            self._useless += 1
            self._rests_until = self._seconds() + min(HOUR_S * 2 ** min(self._useless - PATIENCE, 5), LONGEST_REST_S)
        return True

    async def _recall(self, world: World, pending: PendingChoice, now: datetime, language: str) -> list[str]:
        if pending.kind != "plan":
            cue = pending.situation[language]
            return list((await self._memory.recall(OWNER, pending.resident, cue, budget=_RECALL_TOKENS)).lines)
        since = now.replace(tzinfo=world.zone) - timedelta(hours=30)
        found = await self._memory.browse(OWNER, pending.resident, Selection(["fact"], since))
        ours = sorted((item for item in found if item.id.endswith(language)), key=lambda item: -item.importance)
        return [item.text for item in ours[:_YESTERDAYS]]
