"""A skill with a visible effect, and ways to talk to an app."""

import asyncio
import re

from voice_agent.dialogue import asking_again, pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.skills import Act, Answer, Ask, Match, Skill

COLOURS = "(red|green|blue|black)"


class Lamp(Skill):
    name = "lamp"
    description = "Lights a lamp."

    def __init__(self):
        self.parameters = {"type": "object", "properties": {"colour": {"type": "string"}}, "required": ["colour"]}
        self.lit = []
        self.keys = []
        self.fault = None
        self.reversible = True
        self.gate = asyncio.Event()
        self.gate.set()

    def match(self, request):
        found = re.fullmatch(f"light the lamp(?: in {COLOURS})?", request.plain)
        return found and Match(0.9, {"colour": found[1]})

    async def consider(self, request, arguments):
        if not arguments["colour"]:
            return Ask("Which colour?")
        return Act(arguments, "Really black?" if arguments["colour"] == "black" else "")

    def follow_up(self, request, arguments):
        return Match(0.9, {"colour": request.plain}) if re.fullmatch(COLOURS, request.plain) else None

    async def act(self, request, arguments, key):
        self.keys.append(key)
        await self.gate.wait()
        if self.fault:
            raise self.fault
        self.lit.append(arguments["colour"])
        return Answer(f"It is {arguments['colour']}.", undo=arguments if self.reversible else None)

    async def undo(self, request, data):
        self.lit.remove(data["colour"])
        return Answer(f"The {data['colour']} is out.")


async def written(exchange):
    exchange.commit()
    return "".join([chunk async for chunk in write_reply(exchange)])


async def say(app, text, user=None):
    return await written(pipeline.ask(await app.conversation(user), text))


async def redo(app, text=None):
    return await written(await asking_again.redo(await app.conversation(), text))


async def outcomes(app):
    return [(run.skill, run.outcome) for run in reversed(await app.skills.runner.runs("local", 100))]
