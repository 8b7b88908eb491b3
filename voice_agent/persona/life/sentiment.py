"""How the user's words move a mood, by rule."""

import re

from voice_agent.persona.life.mood import Effect
from voice_agent.persona.life.utterance import clauses_of, negates

_VERY = r"(?:(?:so|very|really|such|just|a|an|the|pretty|quite|too|absolutely|totally|being|feeling|bit|little) ){0,4}"
_YOU_ARE = rf"(?:you're|you are) {_VERY}"
_I_AM = rf"(?:i'm|i am|i feel|i've been) {_VERY}"
_HEN = "(?:今天|最近|现在|真的|真是|真|好|很|太|最|超级?|非常|特别|这么|有点|就是|是|这|个){0,4}"


def _rule(
    english: str, chinese: str, emotion: str, intensity: float, happiness: float
) -> tuple[re.Pattern[str], Effect]:
    effect = Effect(happiness=happiness, emotion=emotion, intensity=intensity)
    return re.compile(rf"\b(?:{english})\b|{chinese}"), effect


# The first rule that matches decides.
_RULES = (
    _rule(
        rf"i hate you|{_YOU_ARE}(?:useless|worthless|boring|annoying|ugly|awful|terrible|worst)"
        r"|i don't (?:like|love) you|nobody likes you",
        f"讨厌你|恨你|不喜欢你|不爱你|你{_HEN}(?:没用|无聊|烦|丑|讨厌|差劲)",
        *("sad", 0.7, -5),
    ),
    _rule(
        rf"shut up|screw you|fuck (?:you|off)|{_YOU_ARE}(?:stupid|dumb|idiot|moron|liar)|you (?:idiot|moron|suck)",
        f"闭嘴|滚开|^滚$|你{_HEN}(?:笨|蠢|傻|白痴|废物|骗子)",
        *("angry", 0.6, -4),
    ),
    _rule(
        rf"{_I_AM}(?:sad|lonely|depressed|miserable|upset|heartbroken|unhappy)|passed away|lost my job|got fired"
        r"|my (?:dog|cat|mom|mum|mother|dad|father|grandma|grandpa|friend) (?:just |has )?died"
        r"|had (?:a|an) (?:really )?(?:bad|rough|terrible|awful) day",
        f"我{_HEN}(?:难过|伤心|孤独|难受|不开心|想哭)|去世了|失恋了|被裁员?了|心情{_HEN}(?:不好|差)",
        *("sad", 0.5, -1),
    ),
    _rule(
        rf"{_I_AM}(?:excited|thrilled)|(?:good|great) news|i got (?:the job|promoted|engaged)|(?:i|we) won(?!')"
        r"|i passed (?:my|the) (?:\w+ )?(?:exam|test)|it's my birthday|hooray|yay",
        f"好消息|太棒了|太好了|我{_HEN}(?:兴奋|激动)|考上了|升职了|我们?赢了|今天是?我的?生日",
        *("excited", 0.7, 3),
    ),
    _rule(
        r"guess what|you won't believe|you'll never guess|^surprise$",
        "你猜怎么着|你猜猜|你绝对想不到|天哪",
        *("surprised", 0.5, 0),
    ),
    _rule(
        rf"i (?:really )?(?:love|like|missed|adore) you|good (?:girl|boy|job)|well done|{_I_AM}(?:happy|proud of you)"
        rf"|{_YOU_ARE}(?:cute|sweet|lovely|great|amazing|wonderful|awesome|kind(?! of)"
        r"|funny|clever|smart|adorable|best)",
        f"(?:喜欢|爱|想)你(?:了|啦|呀|哦)?$|你{_HEN}(?:可爱|棒|聪明|厉害|贴心|乖)|你真好(?![像笑意])|你最好了|真乖|我{_HEN}(?:开心|高兴)",
        *("happy", 0.6, 3),
    ),
    _rule(r"thank you|thanks(?! to)", "谢谢|多谢|感谢你", "happy", 0.35, 1),
)


def effect_of(text: str) -> Effect:
    clauses = clauses_of(text)
    for pattern, effect in _RULES:
        for clause in clauses:
            if any(not negates(clause[: match.start()]) for match in pattern.finditer(clause)):
                return effect
    return Effect()
