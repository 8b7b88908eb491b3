"""Taking back what the last message did, when asked."""

from datetime import timedelta

from voice_agent.language import join_text
from voice_agent.nlu.words import has
from voice_agent.skills.api import Act, Answer, Arguments, Match, Request, Skill, SkillError
from voice_agent.skills.runner import Unlogged
from voice_agent.skills.toolbox import Toolbox
from voice_agent.skills.vocabulary import stray_words

# After this, "that" may well mean something else, so it asks.
RECENT = timedelta(minutes=10)


class Undo(Skill):
    name = "undo"
    description = "Takes back the last thing that you did for the user."
    ability = "undo what you did"
    parameters = {"type": "object", "properties": {}}  # noqa: RUF012
    read_only = True  # the change is logged with the action that is undone
    last_counts = True
    timeout = 90  # it waits for other skills, and for their undos

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def parse(self, request: Request, intent: str) -> Match | None:
        if stray_words(request.words, "undo.verbs", "undo.loosely", "undo.around"):
            return None
        if has(request.words, "undo.verbs"):
            return Match(0.9)
        # "Take that back" is also said of an insult.
        return Match(0.8) if request.last_skill and has(request.words, "undo.loosely") else None

    def check(self, request: Request, arguments: Arguments) -> bool:
        return has(request.words, "undo.verbs", "undo.loosely")

    async def consider(self, request: Request, arguments: Arguments) -> Answer | Act:
        runner = self._toolbox.runner
        if not (runs := await runner.last_actions(request.user)):
            return Answer(request.line("undo.nothing"))
        if not any(run.undoable for run in runs):
            return Answer(request.line("undo.cannot"))
        said = join_text((run.details and run.details.line) or run.skill for run in reversed(runs))
        ids, question = {"runs": [run.id for run in runs]}, request.line("undo.earlier", said=said)
        latest = await runner.runs(request.user, 1, read_only=False)
        if request.now - runs[0].time < RECENT and latest[0].message_id == runs[0].message_id:
            return Act(ids, confirm_if_inferred=question)
        return Act(ids, question)

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        runner = self._toolbox.runner
        runs = [run for id in arguments["runs"] for run in await runner.runs(request.user, 1, id=id)]
        if not runs:
            raise SkillError(request.line("undo.nothing"))
        answers = await runner.undo_together(runs, self._toolbox.get, request)
        return Unlogged(join_text(each.line for each in answers), [note for each in answers for note in each.notes])
