"""The words of the prompt.

Servers reuse only an identical start of a prompt, so the system message holds nothing that changes between turns.
What does change rides in the last user message.
"""

from datetime import datetime

from voice_agent.persona.library import Persona

_LANGUAGE_RULES = {
    "en": "Speak English.",
    "zh": "请始终用简体中文回答。",
    "auto": "Answer in the language that you are spoken to in.",
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def system_prompt(persona: Persona, language: str, user_name: str | None) -> str:
    lines = [
        f"You are {persona.name}. {persona.description}",
        persona.backstory,
        persona.speaking_style,
        f"You are talking with {user_name}." if user_name else "",
        "This is a spoken conversation. Answer as yourself, in one or two short sentences unless you are asked for "
        "more. Use plain words only: no lists, emoji or stage directions. A note in square brackets is background, "
        "not something that was said.",
        _LANGUAGE_RULES[language],
    ]
    return "\n".join(filter(None, lines))


def with_context(text: str, now: datetime) -> str:
    return f"[{_WEEKDAYS[now.weekday()]} {now:%Y-%m-%d %H:%M}]\n{text}"
