"""Telling by rule what is not worth remembering, so that it costs no call to a model."""

import re

from voice_agent.memory.learning.rules import facts_in
from voice_agent.memory.learning.terms import sentences, terms

_PLEASANTRIES = terms(
    """hi hello hey hiya morning afternoon evening night goodnight bye goodbye see later soon thanks thank welcome
    cheers please sorry yes yeah yep nope ok okay alright right sure fine good great nice cool lovely awesome well bad
    oh ah wow hmm um uh mm mhm ha haha lol huh going doing day today talk chat meet hear say said tell joke story funny
    sounds think know guess mean like love miss one another go come back wait stop continue weather sunny raining cold
    hot warm tired bored sleepy hungry busy little bit lot new nothing true interesting anyway let take care time"""
)
_CHINESE_PLEASANTRIES = re.compile(
    "早上|晚上|下午|中午|[早午晚]安|再见|拜拜|回头|谢谢|多谢|客气|对不起|抱歉|关系|没事|可以|知道|明白|不错|今天|最近|怎么样|天气"
    "|笑话|故事|继续|等等|无聊|意思|真的|有点|厉害|[好嗨喂哈嘿嘻哇哎唉呃噢行挺累困饿忙冷热讲说聊再来见早真棒]"
)
_ACTION = re.compile(r"\*[^*]+\*|（[^（）]+）")  # a pressed button, such as feed
_ABOUT_ONESELF = re.compile(r"\b(?:I|my|we|our)\b|我", re.IGNORECASE)
# A statement needs this many terms besides pleasantries. A Chinese word is about two.
_LEAST_TERMS, _LEAST_IN_A_QUESTION = 2, 4


def substance(text: str) -> list[str]:
    """The sentences of a user's message that are more than small talk."""
    return [sentence for sentence in sentences(_ACTION.sub("", text)) if _says_something(sentence)]


def is_question(sentence: str) -> bool:
    return bool(re.search(r"[?？]$|[吗么]。?$|^(?:what|who|where|why|how|do you|can you|are you)\b", sentence, re.I))


def _says_something(sentence: str) -> bool:
    left = terms(_CHINESE_PLEASANTRIES.sub(" ", sentence)) - _PLEASANTRIES
    weight = sum(1 if term.isascii() else 0.5 for term in left)
    if is_question(sentence):
        return weight >= (_LEAST_IN_A_QUESTION - bool(_ABOUT_ONESELF.search(sentence)))
    return weight >= _LEAST_TERMS or bool(facts_in(sentence))
