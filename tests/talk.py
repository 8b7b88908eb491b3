"""Talking to the app in writing, and giving it a past."""

from dataclasses import replace
from datetime import timedelta

from voice_agent.dialogue import pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.memory import Selection
from voice_agent.persona.prompt import headings


async def chat(conversation, text):
    exchange = pipeline.ask(conversation, text)
    exchange.commit()
    return "".join([chunk async for chunk in write_reply(exchange)])


async def have_said(conversation, *texts, ago=timedelta(0)):
    """Store an exchange for each text, with no model and no rules."""
    together = conversation.new_message("user", "").conversation_id
    for text in texts:
        for role, words in (("user", text), ("assistant", "I see.")):
            message = conversation.new_message(role, words)
            saved = conversation.save(replace(message, conversation_id=together, time=message.time - ago), ())
    await saved


async def notes(app, kind, user="local", **which):
    """Oldest first."""
    return (await app.memory.browse(user, "wren", Selection([kind], **which), 1000))[::-1]


async def texts(app, kind, **which):
    return [note.text for note in await notes(app, kind, **which)]


def notes_shown(llm):
    """The notes of the last prompt, other than the time."""
    return [line for line in tail(llm).partition("\n\n")[0].split("\n")[1:] if line not in headings("en")]


def tail(llm):
    """The last user message of the last prompt, which carries what was recalled."""
    return llm.requests[-1]["messages"][-1]["content"]
