"""Telling a stage direction (`*sighs*`) from emphasis (`I do *not*`) and from an aside (`(about five miles)`)."""

import re

from voice_agent.language import has_han

_ACTION = re.compile(
    r"(?:\w+ly,? )?(?:(?:sigh|laugh|chuckl|giggl|smil|grinn?|smirk|nodd?|shrugg?|wink|blush|gasp|yawn|cough|whisper"
    r"|paus|wav|frown|pout|hugg?|sniff|groan|humm?|blink|beam|snort|sobb?|gulp|chirp|purr|clear)(?:es|s|ing|e)?"
    r"|laughter|applause|silence|(?:a )?(?:long|short|soft|deep|brief) (?:pause|sigh|breath|laugh))\b",
    re.IGNORECASE,
)
_CHINESE_ACTION = re.compile("[叹笑哭眨挠歪瞪抱摸揉拍咳]|点点?头|摇|低头|抬头|脸红|小声|轻声|沉默|停顿|哈欠|耸肩|挥|伸")
_THIRD_PERSON = re.compile(r"(?:\w+ly )?(?!(?:this|his|its|as|is|was|has|yes|always|plus|less) )[a-z]+[^s\W]s \w")
_EMOTICON = re.compile(r"[^\W\d_]{2}|\d")
_EYES = re.compile(r"[￣¯´`｀＾°ﾟ゜・･•◕◉●○◡‿▽∀ωДд□益╥ಠ≧≦⊙˘￢¬⌒☆★♡✧ツ]|[\^>T;*=-]_|\^.?\^")
_NO_FACE = re.compile(r"[A-Za-z]{3}|[а-я]{3}|[\u3041-\u30fa\u4e00-\u9fff]{2}|\d ?°|\d\d")


def is_face(inside: str) -> bool:
    """Of what stands in round brackets. A face has strange signs for eyes, and no word or number to speak of."""
    return bool(_EYES.search(inside)) and not _NO_FACE.search(re.sub("[ノへづっ]", " ", inside))


def is_stage_direction(opener: str, inside: str, before: str, after: str) -> bool:
    """`before` is the last character spoken on this line, and `after` the next one that is not a space."""
    inside = inside.strip()
    if opener in "(（" and not has_han(inside) and not _EMOTICON.search(inside):
        return len(inside) > 1  # a face such as (^_^), but not the (a) of a list
    if opener in "[【" and inside.isdigit():
        return True  # a footnote
    if has_han(inside):
        return _is_chinese_direction(opener, inside, before, after)
    inside_sentence = before.isalnum()
    runs_on = after.islower() or after.isdigit() or (after != "" and after in ",.!?;:'’")
    if _ACTION.match(inside):
        emphasis = opener[0] in "*_" and inside_sentence and after.islower() and not inside.endswith("s")
        return not emphasis and (len(opener) == 1 or not runs_on)
    if len(opener) > 1:
        return False  # bold
    if _THIRD_PERSON.match(inside) and not (opener in "(（" and inside_sentence):
        return True
    if inside_sentence or runs_on or inside.endswith(("!", "?")):
        return False
    return opener not in "(（" or inside[:1].islower()


def _is_chinese_direction(opener: str, inside: str, before: str, after: str) -> bool:
    if len(opener) > 1:
        return False
    if _CHINESE_ACTION.search(inside):
        return True
    if opener in "*_[【":
        return not before.isalnum()
    explains = re.search("[0-9A-Za-z]", inside) or after.isalnum()
    return not (before.isalnum() and explains)
