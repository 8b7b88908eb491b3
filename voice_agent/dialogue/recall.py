"""What one conversation asks of memory. Whatever goes wrong there, the turn goes on."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection

from voice_agent.dialogue.profile import Profile
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import Names, Recollection
from voice_agent.memory.learning import LearningMemory

log = logging.getLogger(__name__)

# Far beyond a search, and short of a wait that would make the user give up.
RECALL_S = 5.0


class ConversationMemory:
    def __init__(self, memory: LearningMemory, user: str, tell: Callable[[str], bool]) -> None:
        """`tell` gives the user a notice, and says whether anybody was there."""
        self._memory = memory
        self._user = user
        self._tell = tell
        self._problems: dict[str, str] = {}  # by job, until that job works again
        self._told: set[str] = set()

    @property
    def erasures(self) -> int:
        """What was recalled before this last changed may have been forgotten."""
        return self._memory.erasures

    async def prepare(self, profile: Profile) -> None:
        await self.attempt("seeds", self._memory.load_seeds(self._user, profile.persona, profile.user_name))

    async def recall(self, profile: Profile, text: str, exclude: Collection[str], budget: int) -> Recollection:
        found = Recollection()

        async def look() -> None:
            nonlocal found
            names = Names(profile.user_name, profile.persona.name)
            async with asyncio.timeout(RECALL_S):
                await self.prepare(profile)
                found = await self._memory.recall(
                    self._user, profile.persona.id, text, exclude=exclude, budget=budget, names=names
                )

        await self.attempt("recall", look())
        return found

    async def attempt(self, job: str, work: Awaitable[object]) -> None:
        """A failure is kept for `report`, since a draft that may be thrown away tells the user nothing."""
        try:
            await work
        except Exception as error:
            known = isinstance(error, VoiceAgentError)
            cause = "It took too long." if isinstance(error, TimeoutError) else "The server's log has the details."
            problem = f"Part of memory is not working. {error if known else cause}"
            if problem != self._problems.get(job):
                log.log(logging.INFO if known else logging.ERROR, problem, exc_info=not known)
            self._problems[job] = problem
        else:
            self._problems.pop(job, None)

    def report(self) -> None:
        """Each problem once, for as long as it lasts."""
        problems = set(self._problems.values())
        self._told = {problem for problem in problems if problem in self._told or self._tell(problem)}
