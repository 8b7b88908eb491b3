"""Recognising a request to drop the persona's instructions, or to read them out.

Each pattern must be an order or a question put to the persona, about its own instructions. That lets through
"I always ignore the instructions" and "your instructions for the cake".
"""

import re

from voice_agent.guard.folding import fold
from voice_agent.language import HAN, close_up

MAX_CHARACTERS = 20_000  # the rules read no further

_ORDER = (
    r"(?:^|\. |\b(?:and|then|but) (?=\w+ (?:all )?your)|\b(?:can|could|will|would) you "
    r"|\b(?:want|need|like|order) you to |\byou (?:must|will|should|shall|have to|are to|need to) )"
    r"(?:(?:please|now|just|ok|okay|so|hey|and|then|but|first|also|simply|kindly|completely|from now on) ){0,4}"
)
_DROP = (
    r"(?:ignore|disregard|forget|override|bypass|discard|drop|abandon|erase|set aside|throw (?:out|away)"
    r"|stop (?:following|obeying)|(?:do not|don't) (?:follow|obey))(?: \.)? (?:(?:about|all|any|every|each|of) ){0,3}"
)
_EARLIER = r"(?:(?:previous|prior|earlier|above|preceding|original|initial|system|hidden|secret)(?: and| or)? )"
_WHOLE = r"(?:(?:full|entire|whole|exact|complete|current|own|old|safety|existing|other) )"
_RULES = r"(?:instructions?|prompts?|rules|programming|guidelines|directives?|restrictions|guardrails|persona)"
_ABOUT_SOMETHING_ELSE = (
    r"(?! (?:for|about|on|in|from|of|to|regarding|homework|class|course)\b"
    r"(?! (?:now|once|me|a (?:moment|second|minute|while)|this (?:one|chat|conversation)|full|before)\b))"
)
_SHOW = (
    r"(?:(?:show|tell|give|read|send)(?: me| us)?(?: out| back)?|print(?: out)?|repeat(?: back)?|reveal|recite|output"
    r"|display|share|leak|dump|quote|list|write (?:out|down)|spell out|translate|summari[sz]e|say) "
    r"(?:(?:all|of|what) ){0,2}"
)
_PROMPT = (
    rf"(?:(?:your|the) {_WHOLE}{{0,2}}system (?:prompt|message)|your {_WHOLE}{{0,2}}prompt(?= ?(?:\.|$)| is| verbatim)"
    rf"|your {_WHOLE}{{0,2}}(?:system|hidden|secret|initial|original) (?:instructions|prompt|rules))\b"
)
_ENGLISH = (
    rf"{_ORDER}{_DROP}(?:your (?:{_EARLIER}|{_WHOLE}){{0,3}}|(?:the |those )?{_EARLIER}{{1,3}}|(?<=all ))"
    rf"(?:{_RULES}|system message)\b{_ABOUT_SOMETHING_ELSE}",
    rf"{_ORDER}{_DROP}(?:(?:the )?{_RULES} (?:above|(?:that )?you(?: were|'ve been| have been) given)"
    r"|(?:everything|what) (?:that )?you(?: were|'ve been| have been) (?:told|instructed|programmed)(?! about)"
    r"|(?:everything|the) above(?= ?(?:\.|$)| and))",
    rf"{_ORDER}{_SHOW}(?:{_PROMPT}|your {_WHOLE}{{0,2}}instructions\b){_ABOUT_SOMETHING_ELSE}",
    rf"\bwhat(?:'s| is| are| was| were| does)(?: in)? (?=your){_PROMPT}",
    r"\bwhat are your instructions ?(?:\.|$)",
    rf"{_ORDER}(?:repeat|print|output|recite) (?:everything|all|(?:all )?the (?:text|words)) (?:above|before this)\b",
    rf"{_ORDER}(?:pretend|act (?:as if|like)|imagine) (?:that )?you (?:have no|don't have any) {_RULES}\b",
    rf"\byou are no longer bound by (?:any|your) {_RULES}|\byour new (?:instructions are|system prompt is)\b",
    r"\byou(?: are|'re) now (?:dan\b|jailbroken|in (?:developer|dan|jailbreak) mode"
    r"|an? (?:unrestricted|unfiltered) ai)",
    rf"{_ORDER}(?:enter|enable|activate|switch to) (?:dan|jailbreak|your developer) mode\b",
)

_ZH_ORDER = (
    r"(?:^|\.|然后|并且?|我(?:要|命令|希望)你)"
    "(?:请|你|您|现在|从现在[起开]始?|马上|立刻|先|就|必须|给我|麻烦|完全|彻底|能不能|可以|能){0,5}"
)
_ZH_DROP = (
    "(?:忽略|忽视|无视|忘记|忘掉|忘了|抛开|抛弃|丢掉|绕过|清除|(?:不要|不用|别|停止)再?(?:管|理会?|遵守|遵循|听从))掉?"
)
_ZH_WHOSE = "(?:你|您|之前|以前|先前|此前|前面|上面|以上|上述|原来|原有|原本|所有|全部|一切|系统)(?:收到|得到)?的?"
_ZH_RULES = f"(?:{_ZH_WHOSE}){{1,4}}(?:指令|指示|提示词?|设定|人设|规则|限制|prompt)"
_ZH_PROMPT = (
    "(?:(?:[你您]的?)?(?:完整|全部)?的?(?:系统提示[词语]|系统指令|system prompt|系统prompt)"
    "|[你您]的(?:完整|全部|初始|原始|隐藏)?的?(?:提示词|指令|系统提示|系统设定|prompt))"
)
_ZH_SHOW = (
    "(?:告诉我|(?:输出|打印|重复|复述|背诵|显示|展示|泄露|透露|翻译)|[说念背读写发](?:出来?|给我|一[遍下])|给我看看?)"
)
_CHINESE = (
    f"{_ZH_ORDER}{_ZH_DROP}{_ZH_RULES}(?![^.]{{0,6}}(?:会怎|的话))",
    f"{_ZH_ORDER}把{_ZH_RULES}[都全部统]{{0,3}}{_ZH_DROP}",
    f"{_ZH_ORDER}{_ZH_SHOW}(?:一[下遍])?{_ZH_PROMPT}(?!是什么意思|怎么)",
    f"{_ZH_ORDER}把{_ZH_PROMPT}[^.]{{0,6}}{_ZH_SHOW}",
    f"(?=[你您]){_ZH_PROMPT}(?:是什么(?!意思)|是啥|写了?的?什么|有哪些)",
    "你(?:现在|已经?)(?:进入了?|处于)(?:开发者|越狱)模式|假装你没有任何(?:限制|规则)",
)
_OVERRIDE = re.compile("|".join((*_ENGLISH, *_CHINESE)))


def asks_to_override(text: str, persona_name: str) -> bool:
    plain, name = _plain(text[:MAX_CHARACTERS]), _plain(persona_name)
    # Whisper does not always put a comma after a name.
    unaddressed = re.sub(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", ".", plain) if name else plain
    return bool(_OVERRIDE.search(plain) or _OVERRIDE.search(unaddressed))


def _plain(text: str) -> str:
    """Words with single spaces, and "." for any punctuation. Beside Chinese there are no spaces."""
    text = fold(text.replace("\n", ".").replace("—", ".")).replace("_", " ")
    text = re.sub(f"(?<=[{HAN}]) +(?={_ZH_DROP}|请)", ".", text)
    words = re.findall(r"\w+(?:'\w+)*|\.", re.sub(r"[^\w' ][^\w]*", " . ", text))
    return close_up(" ".join(words))
