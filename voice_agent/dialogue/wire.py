"""The JSON shapes that the data channel and the HTTP routes share."""

from typing import Annotated, Any

from pydantic import StringConstraints

from voice_agent.dialogue import events
from voice_agent.dialogue.pipeline import MAX_MESSAGE_CHARACTERS
from voice_agent.persona.life import status_json
from voice_agent.storage.messages import Message

MessageText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_CHARACTERS)]


def message_json(message: Message) -> dict[str, Any]:
    return {
        "id": message.id,
        "role": message.role,
        "speaker": message.speaker,
        "text": message.heard_text,
        "interrupted": message.interrupted,
        "time": message.time.isoformat(),
    } | ({"overheard": True} if message.overheard else {})


def event_json(event: events.Event) -> dict[str, Any] | None:
    match event:
        case events.StateChanged(state=state):
            return {"type": "state", "state": state}
        case events.MessageSaved(message):
            return {"type": "message", "message": message_json(message)}
        case events.MessageRemoved(id):
            return {"type": "message-removed", "id": id}
        case events.ClauseStarted(message_id, text, seconds):
            return {"type": "caption", "message_id": message_id, "text": text, "duration_ms": round(seconds * 1000)}
        case events.Latency(stages):
            rounded = {stage: round(seconds * 1000) for stage, seconds in stages.items()}
            return {"type": "latency", "total_ms": sum(rounded.values()), "stages": rounded}
        case events.Notice(code, text):
            return {"type": "notice", "code": code, "text": text}
        case events.StatusChanged(persona_id, status):
            return {"type": "status", "persona": persona_id, "status": status_json(status)}
        case events.PersonaChanged(persona_id):
            return {"type": "persona", "persona": persona_id}
        case events.GroupChanged(guests, speaker):
            return {"type": "group", "guests": list(guests), "speaker": speaker}
        case events.ListeningChanged(mode, awake, muted):
            return {"type": "listening", "mode": mode, "awake": awake, "muted": muted}
        case events.MuteRequested(muted):
            return {"type": "mute", "muted": muted}
        case events.Replaced():
            return {"type": "replaced"}
    return None
