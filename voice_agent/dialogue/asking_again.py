"""A message that is answered again: because the user corrects it, wants another reply, or has sent it twice."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange, is_unasked
from voice_agent.dialogue.pipeline import ask, revise
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life.mood import CARE
from voice_agent.storage.messages import Message


async def ask_once(conversation: Conversation, text: str, id: str | None) -> Exchange:
    """A new message, under the client's own `id` if it gives one.

    A client that loses its link cannot know whether the message arrived, and so sends it again.
    """
    if id is None:
        return ask(conversation, text)
    if not await conversation.memory.get(conversation.user, conversation.profile().persona.id, [id]):
        return Exchange(conversation, replace(conversation.new_message("user", text), id=id))
    question, later = await _last_turn(conversation)
    if question and question.id == id and all(map(is_unasked, later)):
        return await redo(conversation, text, id)
    raise VoiceAgentError("That message has arrived already.", "duplicate")


async def redo(conversation: Conversation, text: str | None = None, id: str | None = None) -> Exchange:
    """Answer the user's last message again, or a correction of it. `id` names the one that they take for the last."""
    question, later = await _last_turn(conversation)
    if question is None:
        raise VoiceAgentError("You have not said anything yet.", "conflict")
    if id not in (None, question.id):
        raise VoiceAgentError("That is no longer your last message, so it has been left as it was.", "conflict")
    text, answers = text or question.text, [each for each in later if not is_unasked(each)]
    exchange = revise(conversation, question, text, answers, await _felt_already(conversation, question, text))
    exchange.without += [each.id for each in later if is_unasked(each)]  # they stay, but were said after it
    if text != question.text:
        exchange.on_commit(partial(_erase_replaced, exchange, question, answers))
    return exchange


async def _last_turn(conversation: Conversation) -> tuple[Message | None, Sequence[Message]]:
    """The user's last message, and all that has been said since."""
    history = await conversation.log.latest(MOST_MESSAGES)
    index = max((index for index, each in enumerate(history) if each.role == "user"), default=None)
    return (None, ()) if index is None else (history[index], history[index + 1 :])


async def _felt_already(conversation: Conversation, question: Message, text: str) -> bool:
    """A message feeds a pet once, however it is reworded. Care that the scene refused before may be given now."""
    life, profile = conversation.life, conversation.profile()
    action = (await life.consider(conversation.user, profile.persona, text, profile.language)).action
    given = conversation.cared.get(question.id, set())
    if last := await life.last_care(conversation.user, profile.persona):
        given.add(last)
    conversation.cared = {question.id: given}
    if text == question.text:
        return action not in CARE or bool(given)
    return action in given


async def _erase_replaced(exchange: Exchange, old: Message, answers: Sequence[Message]) -> None:
    conversation = exchange.conversation
    if settling := conversation.skills.latest:  # it needs the skill log to take back what the old words did
        await asyncio.wait([settling])
    await conversation.eraser.replaced(*exchange.parties, old, exchange.text, answers, by=exchange.answer_id)
    exchange.trace.erasures = conversation.memory.erasures  # its own prompt never held them
