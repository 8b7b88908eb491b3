"""Finding actions in what the user said.

A care action must be a whole clause, give or take courtesies and the persona's name. That is what tells "let's play"
from "let's play some music".
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voice_agent.language import has_han
from voice_agent.persona.life.utterance import clauses_of, negates

_NAME = "@"  # stands for the persona's name; no clause holds one of its own
_NAME_BESIDE_ENGLISH = re.compile(f"(?<=[a-z])(?={_NAME})|(?<={_NAME})(?=[a-z])")
_YOU = f"(?:you|{_NAME})"
_NI = f"(?:你|{_NAME})"
_OPENER = (
    r"(?:(?:ok|okay|oh|aw+|hey|hi|well|so|now|then|and|here|alright|all right|come on|come here|please|just|yes|yeah)\b"
    rf"|{_NAME}|好啦|好了|好的|好|来|那|请|快点|快|乖|嗯|过来|现在) ?"
)
_CLOSER = (
    r" ?(?:\b(?:please|now|then|again|buddy|friend|little one|dear|okay|ok|shall we|for a (?:little )?(?:bit|while))"
    rf"|{_NAME}|吧|啦|呀|啊|哦|喔|咯|喽|嘛|哈|了|好不好|好吗|怎么样)"
)
_FOOD = (
    r"(?:(?:a|an|some|another|your|this|a bit of|a piece of|a slice of) )?(?:(?:little|nice|tasty|more) )?"
    r"(?:snacks?|treats?|food|cookies?|biscuits?|apple|cake|bread|sandwich|fish|berries|seeds|dumplings?|candy"
    r"|chocolate|breakfast|lunch|dinner|supper|(?:something|bite) to eat)"
)
_SHIWU = (
    "(?:一?[点些个块条颗根口]儿?)?小?"
    "(?:东西|零食|点心|好吃的|吃的|[早午晚]?饭|饼干|蛋糕|面包|苹果|水果|鱼干?|糖果?|包子|饺子|汤圆|巧克力)"
)
_NAP = r"(?:a|some) (?:(?:little|quick|short|good|nice) )?(?:rest|nap|break|sleep)"
_I_WILL = r"(?:let me|i'll|i will|i'm going to|i'm gonna|i want to|can i|may i|i)"
_WO = "(?:让我|我来|我要|我想|我)?"
_A_WHILE = "(?:一下下?|一?会儿?)"
_CARE = {
    "feed": (
        rf"(?:have|eat|try) {_FOOD}|(?:here's|here is|here are) {_FOOD}(?: for {_YOU})?|eat (?:up|this|something)",
        rf"(?:i(?:'ve| have)? )?(?:brought|got|made) {_YOU} {_FOOD}|(?:it's )?time (?:to eat|to feed {_YOU})",
        rf"(?:{_I_WILL} )?(?:feed(?:s|ing)? {_YOU}(?: {_FOOD})?|gives? {_YOU} {_FOOD})|(?:snack|dinner|feeding) ?time",
        rf"{_WO}(?:喂喂?{_NI}(?:吃|吃?{_SHIWU}|{_A_WHILE})?|[给请]{_NI}(?:吃|带了|喂了?)?{_SHIWU})",
        f"(?:{_NI}该|该)吃{_SHIWU}|吃(?=[一点些个块条颗根口]){_SHIWU}|吃{_SHIWU}(?=[吧啦咯喽])|开饭|喂食|投喂{_NI}?",
    ),
    "rest": (
        rf"(?:(?:you should|you can|why don't you) )?(?:go (?:and )?)?(?:(?:take|have|get) {_NAP}|lie down)",
        rf"you should rest|go (?:and )?rest|rest (?:up|a bit|a little|a while|now)|nap ?time|lets {_YOU} rest",
        rf"(?:it's )?time for (?:your (?:nap|rest)|you to rest|a nap)|rest(?= for a| {_NAME})",
        f"{_NI}?[先也]?(?:好好|去)?(?:(?:休息|歇|睡|躺|眯){_A_WHILE}|休息休息|歇一?歇|睡个午?觉|打个盹儿?)",
        f"{_NI}?[先也]?(?:好好休息|去?休息(?=吧))|让{_NI}休息{_A_WHILE}?",
    ),
    "play": (
        r"(?:let's|lets|let us|shall we|can we|come|come and|time to|(?:do you )?(?:want to|wanna)) play"
        r"(?: (?:a game|together|with me|catch|fetch|ball|tag))*",
        rf"play with me|play ?time|(?:{_I_WILL} )?plays? with {_YOU}",
        f"(?:(?:我们|咱们)?来?一起来?|(?:我们|咱们)来?|[陪和跟]我一?起?|{_WO}[陪和跟]{_NI}一?起?|来)"
        f"玩[儿耍玩]?{_A_WHILE}?(?:个?游戏|球)?|玩{_A_WHILE}|玩个游戏|玩(?:游戏)?(?=吧)",
    ),
    "pet": (
        rf"(?:{_I_WILL} )?(?:gently )?(?:pet|pat|stroke|hug|cuddle)(?:s|ting)? (?:{_YOU}(?: on the head)?|your head)",
        rf"(?:(?:{_I_WILL} )?gives? {_YOU}|have|here's|here is) a (?:(?:big|little) )?"
        r"(?:hug|cuddle|pat(?: on the head)?)",
        r"pat pat(?: pat)?|head ?pats?|pats head",
        f"{_WO}(?:(?:摸[一了]?摸|揉揉|拍拍)(?:{_NI}的?)?(?:头|小?脑袋|肚子)?|抱一?抱{_NI}?|[摸抱]{_NI}?一下{_NI}?|摸头)",
        f"给{_NI}一?个(?:抱抱|拥抱)",
    ),
}
_CARE_CLAUSES = {
    action: re.compile(f"(?:{_OPENER}){{0,4}}(?:{'|'.join(forms)})(?:{_CLOSER}){{0,4}}")
    for action, forms in _CARE.items()
}
# One word counts only when it is all that was said.
_COMMANDS = {
    "feed": "feed",
    "rest": "rest",
    "play": "play",
    "pet": "pet",
    "休息": "rest",
    "玩耍": "play",
    "抚摸": "pet",
}
_ONLY_OPENERS = re.compile(f"(?:{_OPENER}){{0,4}}")
_ONLY_COURTESY = re.compile(f"(?:{_OPENER}){{0,4}}(?:{_CLOSER}){{0,4}}")
# A clause after one of these is reported speech, a condition, or the user's own plan.
_FRAMING = re.compile(
    r"\b(?:said|says?|yelled|was like|(?:told|tells?|asked|said to)(?: \w+){1,2}|don't|never)$|^if (?!you)"
    r"|^i(?:'ll| will| need to| should| have to|'m going to)$"
    r"|[说问喊]$|^(?:如果|要是|假如)|^(?:别|不要|我要|我想|我先|我去)$"
)
_LONGEST_CLAUSE = 120
_SMALL_TALK_WORDS = 4


@dataclass(frozen=True)
class Heard:
    actions: tuple[str, ...] = ()
    says_more: bool = False  # there is something besides the actions that deserves an answer


def find_actions(text: str, names: Sequence[str], triggers: Mapping[str, Sequence[str]]) -> Heard:
    """Care actions, and those whose `triggers` are given, in the order in which they were said."""
    clauses = clauses_of(text)
    if len(clauses) == 1 and clauses[0] in _COMMANDS:
        return Heard((_COMMANDS[clauses[0]],))
    plain_names = sorted(filter(None, (" ".join(clauses_of(name)) for name in names)), key=len, reverse=True)
    any_name = re.compile("|".join(map(_whole_words, plain_names)) or "(?!)")
    phrases = [(action, " ".join(clauses_of(phrase))) for action, each in triggers.items() for phrase in each]
    actions: list[str] = []
    other_words = 0.0
    for previous, clause in zip(("", *clauses), clauses, strict=False):
        named = _NAME_BESIDE_ENGLISH.sub(" ", any_name.sub(_NAME, clause))
        found = [action for action, phrase in phrases if phrase in clause and _triggers(phrase, clause, any_name)]
        if len(clause) <= _LONGEST_CLAUSE and not _FRAMING.search(previous):
            found += [
                action for action, form in _CARE_CLAUSES.items() if form.fullmatch(named) or form.fullmatch(clause)
            ]
        actions += found
        if not found and not _ONLY_COURTESY.fullmatch(named):
            other_words += len(clause) / 1.5 if has_han(clause) else len(clause.split())
    asks = other_words > 0 and any(mark in text for mark in "?？")
    return Heard(tuple(dict.fromkeys(actions)), asks or other_words > _SMALL_TALK_WORDS)


def _triggers(phrase: str, clause: str, any_name: re.Pattern[str]) -> bool:
    """A single word or character is too common to count anywhere but at the start, where it is an order."""
    single = len(phrase) == 1 if has_han(phrase) else " " not in phrase
    for match in re.finditer(_whole_words(phrase), clause):
        before = clause[: match.start()]
        if single:
            return bool(_ONLY_OPENERS.fullmatch(any_name.sub(_NAME, before)))
        # With the phrase's first character, so that the 能不 before 能买 is seen to be a question.
        if not negates(before + phrase[:1] if before.endswith(phrase[:1] + "不") else before):
            return True
    return False


def _whole_words(phrase: str) -> str:
    return re.escape(phrase) if has_han(phrase) else rf"(?<![a-z0-9']){re.escape(phrase)}(?![a-z0-9'])"
