"""Hearing a request to forget. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from voice_agent.nlu.words import plain_words

_MOST_CHARACTERS = 200  # a longer message is about something else
_POLITE = (
    r"(?:(?:hey|oh|ok|okay|um+|uh+|well|wait|no|sorry|actually|and|now|please|just|can you|could you|would you|will you"
    r"|i want you to|i need you to|i'd like you to) )*"
)
_THANKS = r"(?: (?:please|now|for me|ok|okay|thanks|thank you|will you))*"
_VERB = r"(?:forget|erase|delete)"
_SAID = r"(?:i|i've|we) (?:have )?(?:just )?(?:ever )?(?:said|told you|mentioned|talked)"
_FROM_MEMORY = r"(?: from your memory)?"
_LAST = re.compile(
    rf"{_POLITE}(?:forget (?:about )?that|forget {_SAID} (?:that|it)|{_VERB} (?:what|everything) {_SAID}(?: just now)?"
    rf"|{_VERB} (?:my|the|that) last (?:message|thing(?: i said)?)|{_VERB} (?:that|this|it) from your memory)"
    rf"{_FROM_MEMORY}{_THANKS}"
)
_ABOUT = re.compile(
    rf"{_POLITE}(?:{_VERB} (?:what|everything|all|anything)(?: that)?(?: {_SAID}| you (?:know|remember))? about"
    rf"|forget (?:that )?{_SAID}(?: about| that)?|forget that(?= (?:i|i'm|my|we|our) )"
    rf"|forget (?:about )?(?=my |where i )) ?(.+?){_FROM_MEMORY}{_THANKS}"
)
_POLITE_ZH = "(?:嗯|哦|对了|等等|请|麻烦|你|能不能|能|可以|帮我|还是|快)*"
_VERB_ZH = "(?:忘掉|忘记|忘了|删掉|删除)"
_THANKS_ZH = "(?:吧|好吗|好不好|可以吗|吗|谢谢)*"
_JUST_SAID_ZH = (
    "(?:我?(?:刚才|刚刚|刚)我?(?:[说讲]过?的?|的)?(?:那些?|这些?)?(?:句话?|话|事情?|内容|个)?"
    "|[这那](?:句话|件事)|上一句话?)"
)
_LAST_ZH = re.compile(
    f"{_POLITE_ZH}(?:(?:忘掉|忘记|删掉|删除){_JUST_SAID_ZH}|忘了{_JUST_SAID_ZH}(?=吧)"
    f"|把?{_JUST_SAID_ZH}你?[都给就]*(?:忘掉|删掉|忘了(?=吧))){_THANKS_ZH}"
)
_TOPIC_ZH = (
    "(?:我?(?:之前|以前|刚才)?(?:跟你|和你)?(?:说|讲|提|告诉你)过?的?)?"
    "(?:所有)?(?:关于|有关)?(.+?)(?:的(?:事情?|话|内容|一切|记忆))?"
)
_ABOUT_ZH = re.compile(
    f"{_POLITE_ZH}(?:忘掉{_TOPIC_ZH}"
    f"|{_VERB_ZH}(?=我.{{0,4}}(?:说|告诉)|关于|有关){_TOPIC_ZH}|把{_TOPIC_ZH}[都给]*(?:忘掉|忘了(?=吧))){_THANKS_ZH}"
)
_NO_TOPIC = re.compile("it|that|this|them|[它他她这那]|一切|所有|烦恼|过去|.*[了没]")
# "I forgot what I said about it" drops its subject in Chinese. A request shows itself by 忘掉, 请 or 吧.
_REQUEST_ZH = re.compile("忘掉|删|请|麻烦|帮我|吧$|^忘记(?!了)(?!.*(?:什么|啥|哪))")


@dataclass(frozen=True)
class ForgetRequest:
    topic: str | None = None  # None is the last thing said


def request_in(text: str, names: Sequence[str] = ()) -> ForgetRequest | None:
    """The whole message must be the request. `names` are what the persona may be called by."""
    if len(text) > _MOST_CHARACTERS:
        return None
    plain = plain_words(text, names)
    unspaced = plain.replace(" ", "")
    if _LAST.fullmatch(plain) or _LAST_ZH.fullmatch(unspaced):
        return ForgetRequest()
    about = _ABOUT.fullmatch(plain) or (_REQUEST_ZH.search(unspaced) and _ABOUT_ZH.fullmatch(unspaced))
    topic = next(filter(None, about.groups())) if about else None
    return ForgetRequest(topic) if topic and not _NO_TOPIC.fullmatch(topic) else None
