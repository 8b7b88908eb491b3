"""Taking back the last action, when asked."""

from datetime import timedelta

from voice_agent.skills.api import Act, Answer, Arguments, Match, Request, Skill, SkillError
from voice_agent.skills.runner import Unlogged
from voice_agent.skills.toolbox import Toolbox
from voice_agent.skills.words import Phrases

# After this, "that" may well mean something else, so it asks.
RECENT = timedelta(minutes=10)
_UNDO = Phrases(
    r"(?:undo|revert)(?: (?:that|this|it|what you (?:just )?did"
    r"|(?:the|that|my|your) last (?:one|thing|action|request)))?",
    "(?:撤销|撤消|撤回)(?:一下|它|这个|那个|(?:刚才|刚刚)的?(?:那个|操作|事)?|上一[步个](?:操作)?)?",
    "把?(?:刚才|刚刚)的?(?:那个|操作|事)?(?:撤销|撤消|撤回)[掉了]?",
)
_RUNS_READ = 100


class Undo(Skill):
    name = "undo"
    description = "Takes back the last thing that a skill did."
    read_only = True  # the change is logged with the action that is undone
    timeout = 90  # it waits for another skill, and for that one's undo

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def match(self, request: Request) -> Match | None:
        return None if _UNDO.read(request.plain) is None else Match(0.9)

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act:
        await self._toolbox.runner.settled(request.user)
        runs = await self._toolbox.runner.runs(request.user, _RUNS_READ, read_only=False)
        run = next((run for run in runs if run.outcome not in ("undone", "failed")), None)
        if run is None:
            return Answer(request.pick("There's nothing to undo.", "没有可以撤销的事。"))
        if not run.undoable:
            return Answer(request.pick("The last thing I did can't be undone.", "我上一次办的事没法撤销。"))
        if request.now - run.time < RECENT and run == runs[0]:
            return Act({"run": run.id})
        said = (run.details and run.details.line) or run.skill
        return Act(
            {"run": run.id}, request.pick(f'Earlier I said, "{said}" Undo that?', f"我之前说过：“{said}”要撤销吗？")
        )

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        runs = await self._toolbox.runner.runs(request.user, 1, id=arguments["run"])
        if not runs:
            raise SkillError(request.pick("There's nothing to undo.", "没有可以撤销的事。"))
        answer = await self._toolbox.runner.undo(runs[0], self._toolbox.get(runs[0].skill), request)
        return Unlogged(answer.line, answer.notes)
