"""Asking a model for one skill's arguments, and reading what it writes. No I/O but the log."""

import json
import logging
from typing import Any

from voice_agent.llm import ChatMessage
from voice_agent.nlu.glossary import is_parsed
from voice_agent.skills.api import Arguments, Request, Skill

log = logging.getLogger(__name__)

INFERENCE_TOKENS = 200
INFERENCE_SECONDS = 15  # after which it is quicker to ask the user


def inference_prompt(skill: Skill, request: Request) -> list[ChatMessage]:
    """All but its last message is the same each time, so that a server can cache it."""
    task = (
        f"Turn the user's request into JSON arguments for a tool. The tool: {skill.description}\n"
        f"Schema: {_written(skill.parameters or {})}\n"
        "Use the user's own words, and leave out whatever they did not say. If they correct themselves, the correction "
        "counts. Write only the JSON object."
    )
    if not is_parsed(request.language):
        task += " Write times, dates and places in English, and leave all else in the user's language."
    shown = [
        message
        for words, arguments in skill.samples
        for message in (ChatMessage("user", words), ChatMessage("assistant", _written(arguments)))
    ]
    return [ChatMessage("system", task), *shown, ChatMessage("user", request.words)]


def arguments_in(text: str) -> dict[str, Any] | None:
    """The first JSON object, whatever a model put around it."""
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None
    return found


def fits(arguments: Arguments, schema: Arguments) -> bool:
    """It blocks, since jsonschema is slow to import."""
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    try:
        # With an empty registry, a schema cannot have a URL fetched.
        kind = validators.validator_for(schema, Draft202012Validator)
        return bool(kind(schema, registry=Registry()).is_valid(dict(arguments)))
    except Exception:
        log.exception("A skill's parameters are no usable JSON Schema")
        return False


def _written(value: Arguments) -> str:
    return json.dumps(dict(value), ensure_ascii=False)
