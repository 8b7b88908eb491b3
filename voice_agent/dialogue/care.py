"""Care for a pet as a model's tool, for requests with words that the examples lack."""

from collections.abc import Awaitable, Callable

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.events import StatusChanged
from voice_agent.persona.life.spoken import find_actions
from voice_agent.persona.model import Persona
from voice_agent.persona.scenes import CARE_ACTIONS
from voice_agent.skills.api import Answer, Arguments, Request, Skill


class Care(Skill):
    """Plain requests never get here: the persona takes those in by itself, even with skills off."""

    name = "care"
    description = "Accept food, a rest, a game or a cuddle that the user offers you."
    ability = "be fed, rested, played with and petted"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {"action": {"enum": list(CARE_ACTIONS)}},
        "required": ["action"],
    }
    read_only = True  # "undo that" passes over care, however it was asked for

    def __init__(self, conversation: Callable[[str, str], Awaitable[Conversation]]) -> None:
        """`conversation` takes a user and a persona's id."""
        self._conversation = conversation

    def offered(self, persona: Persona) -> bool:
        return persona.vitals

    def check(self, request: Request, arguments: Arguments) -> bool:
        """The words must be near that action's examples, and not have had their effect already."""
        said = request.text, request.persona.names
        near = arguments["action"] in find_actions(*said, {}, loosely=True).actions
        return request.persona.vitals and near and not find_actions(*said, {}).actions

    async def act(self, request: Request, arguments: Arguments, key: str) -> Answer:
        conversation = await self._conversation(request.user, request.persona.id)
        life, parties = conversation.life, (request.user, request.persona)
        moment = await life.consider(*parties, "", request.language, arguments["action"])
        conversation.publish(StatusChanged(request.persona.id, await life.commit(*parties, moment)))
        return Answer(moment.script or "")
