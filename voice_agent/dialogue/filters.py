"""What a model's words pass through as they stream, in chunks of any size. No I/O."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from voice_agent.guard import ReplyFilter
from voice_agent.language import estimate_tokens
from voice_agent.persona.model import EMOTIONS


class FilterChain:
    """Each filter reads what the one before it lets through. When one stops, the reply is over."""

    def __init__(self, filters: Sequence[ReplyFilter]) -> None:
        self._filters = filters
        self._begun = False

    @property
    def stopped(self) -> bool:
        return any(each.stopped for each in self._filters)

    def feed(self, chunk: str) -> str:
        for each in self._filters:
            chunk = each.feed(chunk) if chunk else ""
        return self._release(chunk)

    def finish(self) -> str:
        """What a filter still holds goes through those after it, unless one of them has stopped."""
        rest = ""
        for each in self._filters:
            rest = "" if each.stopped else (each.feed(rest) if rest else "") + each.finish()
        return self._release(rest)

    def _release(self, text: str) -> str:
        """White space alone does not begin a reply, so that one with nothing else in it can be asked for again."""
        text = text if self._begun else text.lstrip()
        self._begun |= bool(text)
        return text


class Spacer:
    """Puts a space between the parts of a reply, such as a skill's line and the model's words, except in Chinese."""

    def __init__(self, on_words: Callable[[], None]) -> None:
        self._on_words = on_words
        self._gap = ""
        self.text = ""  # the reply so far

    def chunk(self, text: str) -> str:
        self._on_words()
        text, self._gap = self._gap + text, ""
        self.text += text
        return text

    def end_part(self) -> None:
        last = self.text[-1:]
        self._gap = " " if last.isascii() and last.strip() else ""

    def line(self, text: str) -> str:
        """A whole part."""
        text = self.chunk(text)
        self.end_part()
        return text


# Well short of the least limit on a reply, however a model cuts its words into tokens.
_STREAMED_TOKENS = 120
_TURN_TOKENS = 35  # about ten seconds of speech
_LONGEST_SENTENCE = 1000  # characters
_SENTENCES = re.compile(r""".*(?:[.!?…]["'”’)*]*(?=\s)|[。！？][”’」』）]*(?=[^。！？”’」』）])|\S(?=\n))""", re.DOTALL)
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|St)\.$")


class WholeSentences:
    """Lets a long reply through a sentence at a time, so that the token limit cannot end it in the middle of one."""

    stopped = False

    def __init__(self, cut_short: Callable[[], bool]) -> None:
        """`cut_short` is asked at the end."""
        self._cut_short = cut_short
        self._streamed = ""
        self._held: str | None = None  # None until a sentence has ended beyond the part that streams

    def feed(self, chunk: str) -> str:
        if self._held is None:
            before, self._streamed = len(self._streamed), self._streamed + chunk
            end = _last_end(self._streamed, max(0, before - 8))
            if not end or estimate_tokens(self._streamed) < _STREAMED_TOKENS or end < before:
                return chunk
            self._held = self._streamed[end:]
            return self._streamed[before:end]
        text = self._held + chunk
        end = _last_end(text, 0) or (len(text) if len(text) > _LONGEST_SENTENCE else 0)
        self._held = text[end:]
        return text[:end]

    def finish(self) -> str:
        held = self._held or ""
        return held[: _last_end(held + " ", 0)] if self._cut_short() else held


class Brevity:
    """Ends a reply with the sentence that takes it past a spoken turn's length.

    A small model runs on whatever it is told, and then takes its own long replies for the manner of the conversation.
    """

    def __init__(self) -> None:
        self.stopped = False
        self._text = ""

    def feed(self, chunk: str) -> str:
        before, self._text = len(self._text), self._text + chunk
        end = _last_end(self._text, 0)
        self.stopped = estimate_tokens(self._text[:end]) >= _TURN_TOKENS
        return self._text[before : end if self.stopped else None]

    def finish(self) -> str:
        return ""


def _last_end(text: str, start: int) -> int:
    """Of a sentence, or 0 if there is none."""
    found = _SENTENCES.match(text, start)
    if found and _TITLE.search(found[0]):
        return _last_end(text[: found.end() - 1], start)
    return found.end() if found else 0


_SYNONYMS = {
    "calm": "neutral relaxed content 平静 冷静 放松",
    "happy": "joy joyful cheerful glad pleased amused 开心 高兴 快乐",
    "excited": "excitement thrilled playful 兴奋 激动",
    "sad": "sadness unhappy upset 难过 伤心 悲伤 委屈",
    "angry": "anger annoyed cross 生气 愤怒",
    "surprised": "surprise shocked amazed 惊讶 吃惊 惊喜",
    "tired": "sleepy exhausted 累 困 疲惫 疲倦 困倦",
    "hungry": "饿 饥饿 饿了",
}
_WORDS = {word: emotion for emotion in EMOTIONS for word in (emotion, *_SYNONYMS.get(emotion, "").split())}
_LABELS = ("emotion", "mood", "feeling", "情绪", "心情", "情感", "表情")
_STARTS = frozenset(word[:length] for word in (*_WORDS, *_LABELS) for length in range(len(word) + 1))
# After a label any word makes a tag, even one that names no emotion of ours.
_LABELLED = re.compile(rf"(?:{'|'.join(_LABELS)}) *[:=] *([\w -]*)")
_OPENERS, _CLOSERS = "[【［", "]】］"
MAX_TAG_CHARACTERS = 40


class EmotionTags:
    """Takes a model's emotion tags, such as [happy], out of its reply."""

    stopped = False

    def __init__(self, on_tag: Callable[[str], None] = lambda _: None) -> None:
        self._on_tag = on_tag
        self.emotion: str | None = None  # from the latest tag
        self._held = ""
        self._after_space = True
        self._dropping_space = False

    def feed(self, chunk: str) -> str:
        return "".join(map(self._take, chunk))

    def finish(self) -> str:
        """A labelled tag that the reply was cut off in is dropped. Anything else was text after all."""
        held, self._held = self._held, ""
        return "" if _LABELLED.fullmatch(_inside(held)) else held

    def _take(self, character: str) -> str:
        held, self._held = self._held, ""
        if character in _OPENERS:
            self._held = character
            return self._release(held)
        if not held:
            return "" if self._dropping_space and character.isspace() else self._release(character)
        if character in _CLOSERS:
            inside = _inside(held).rstrip()
            labelled = _LABELLED.fullmatch(inside)
            if labelled or inside in _WORDS:
                if emotion := _WORDS.get(labelled[1] if labelled else inside):
                    self.emotion = emotion
                    self._on_tag(emotion)
                self._dropping_space = self._after_space
                return ""
        elif len(held) < MAX_TAG_CHARACTERS and _could_be_tag(_inside(held + character)):
            self._held = held + character
            return ""
        return self._release(held + character)

    def _release(self, text: str) -> str:
        if text:
            self._after_space, self._dropping_space = text[-1].isspace(), False
        return text


def _inside(held: str) -> str:
    return unicodedata.normalize("NFKC", held[1:]).casefold().lstrip(" ")


def _could_be_tag(inside: str) -> bool:
    whole = inside.rstrip(" ")
    return inside in _STARTS or whole in _WORDS or whole in _LABELS or bool(_LABELLED.fullmatch(inside))
