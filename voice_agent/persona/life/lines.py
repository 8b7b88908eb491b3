"""The words: what a persona says without the model, and what the model is told."""

from tts.clause import guess_language
from voice_agent import locales
from voice_agent.persona.scenes import Scenes
from voice_agent.storage.life import Mood


def line_language(language: str, text: str) -> str:
    """Under auto it goes by the text."""
    return guess_language(text) if language == "auto" else language


def describe_action(action: str, persona_name: str, language: str) -> str:
    """The user's side of a pressed button, for the history."""
    language = line_language(language, persona_name)
    if deed := locales.table("reactions.deeds", language).get(action):
        return str(deed).format(persona_name)
    return locales.words("reactions.other_deed", language)[0].format(action.replace("_", " "))


def reactions(action: str, language: str) -> tuple[str, ...]:
    return tuple(locales.table("reactions.reactions", language)[action])


def refusals(scenes: Scenes, state: str, action: str, language: str) -> tuple[str, ...]:
    """The state's lines in that language, or else the action's, or else plain ones."""
    declared = scenes.actions.get(action)
    for lines in (scenes.states[state].refusals.get(action, ()), declared.refusals if declared else ()):
        if fitting := tuple(line for line in lines if guess_language(line, language) == language):
            return fitting
    return locales.words("reactions.refusals", language)


def mood_notes(before: Mood, care: str | None, emotion: str, language: str) -> tuple[str, ...]:
    """`care` is this turn's action, if it has one."""
    woken = locales.words("reactions.woken", language) if before.resting else ()
    cared = locales.table("reactions.care_notes", language).get(care or before.last_care or "")
    return tuple(filter(None, (*woken, cared, locales.table("reactions.feeling_notes", language).get(emotion))))
