"""The words: what a persona says without the model, and what the model is told. None of them blames the user."""

from voice_agent.language import has_han
from voice_agent.persona.scenes import Scenes
from voice_agent.storage.life import Mood

_REACTIONS = {
    "feed": {
        "en": ("Mm, that's delicious. Thank you!", "Oh, for me? That hit the spot.", "Lovely. Not a crumb left."),
        "zh": ("好好吃！谢谢你。", "是给我的吗？真香！", "嗯，吃得一点儿都不剩啦。"),
    },
    "rest": {
        "en": ("Ah, that was just what I needed.", "A quiet moment. How nice.", "Mm. I feel much fresher now."),
        "zh": ("呼，歇一下真舒服。", "眯了一小会儿，精神多啦。", "嗯，安安静静的，真好。"),
    },
    "play": {
        "en": ("Yes! What shall we play?", "Oh, I'm in! You go first.", "A game! I warn you, I'm feeling lucky."),
        "zh": ("好耶！我们玩什么？", "来啦来啦！你先开始。", "太好啦，这回我可要赢！"),
    },
    "pet": {
        "en": ("Aw, that's nice.", "Well, that's brightened my day.", "Mm, thank you. I liked that."),
        "zh": ("嘿嘿，好舒服。", "心里暖暖的。", "嗯，我喜欢这样。"),
    },
}
_REFUSALS = {
    "en": ("Not just now, I'm afraid. Ask me again a little later.", "Sorry, I can't do that right now."),
    "zh": ("现在不太方便，晚一点再说吧。", "不好意思，这会儿还不行。"),
}
_DEEDS = {
    "feed": {"en": "(gives {} a snack)", "zh": "（喂{}吃点心）"},
    "rest": {"en": "(lets {} rest)", "zh": "（让{}休息一会儿）"},
    "play": {"en": "(plays with {})", "zh": "（陪{}玩）"},
    "pet": {"en": "(gives {} a pat)", "zh": "（摸摸{}的头）"},
}
_CARE_NOTES = {
    "feed": {"en": "You were just given a snack.", "zh": "对方刚喂你吃了点心。"},
    "rest": {"en": "You just had a rest.", "zh": "你刚休息了一会儿。"},
    "play": {"en": "You two are playing.", "zh": "你们正在一起玩。"},
    "pet": {"en": "You were just given a pat.", "zh": "对方刚摸了摸你。"},
}
_FEELING_NOTES = {
    "happy": {"en": "You feel happy.", "zh": "你很开心。"},
    "excited": {"en": "You feel excited.", "zh": "你很兴奋。"},
    "surprised": {"en": "You feel surprised.", "zh": "你很惊讶。"},
    "sad": {"en": "You feel a little sad, and blame no one.", "zh": "你有点难过，但不怪谁。"},
    "angry": {"en": "You feel cross, but stay kind.", "zh": "你有点生气，但依然友善。"},
    "tired": {"en": "You feel sleepy, and blame no one.", "zh": "你有点困，但不怪谁。"},
    "hungry": {"en": "You feel hungry, and blame no one.", "zh": "你有点饿，但不怪谁。"},
}
_WOKEN_NOTE = {"en": "You just woke from a nice nap.", "zh": "你刚美美地睡醒。"}


def line_language(language: str, text: str) -> str:
    """en or zh. Any other setting, such as auto, goes by the text."""
    return language if language in ("en", "zh") else "zh" if has_han(text) else "en"


def describe_action(action: str, persona_name: str, language: str) -> str:
    """The user's side of a pressed button, for the history."""
    language = line_language(language, persona_name)
    if action in _DEEDS:
        return _DEEDS[action][language].format(persona_name)
    return ("（{}）" if language == "zh" else "({})").format(action.replace("_", " "))


def reactions(action: str, language: str) -> tuple[str, ...]:
    return _REACTIONS[action][language]


def refusals(scenes: Scenes, state: str, action: str, language: str) -> tuple[str, ...]:
    """The state's lines in that language, or else the action's, or else plain ones."""
    declared = scenes.actions.get(action)
    for lines in (scenes.states[state].refusals.get(action, ()), declared.refusals if declared else ()):
        if fitting := tuple(line for line in lines if has_han(line) == (language == "zh")):
            return fitting
    return _REFUSALS[language]


def mood_notes(before: Mood, care: str | None, emotion: str, language: str) -> tuple[str, ...]:
    """`care` is this turn's action, if it has one."""
    woken = _WOKEN_NOTE if before.resting else None
    notes = (woken, _CARE_NOTES.get(care or before.last_care or ""), _FEELING_NOTES.get(emotion))
    return tuple(note[language] for note in notes if note)
