"""What a model's words pass through as they stream, in chunks of any size. No I/O."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from voice_agent.guard import ReplyFilter
from voice_agent.llm import LlmError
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
        self._last = self._gap = ""

    def chunk(self, text: str) -> str:
        self._on_words()
        gap, self._gap, self._last = self._gap, "", text[-1:]
        return gap + text

    def end_part(self) -> None:
        self._gap = " " if self._last.isascii() and self._last.strip() else ""

    def line(self, text: str) -> str:
        """A whole part."""
        text = self.chunk(text)
        self.end_part()
        return text


class OnlyNotes(LlmError):
    def __init__(self) -> None:
        super().__init__("The language model only repeated its notes; ask again or choose another.", "llm_empty")


_NOTE_OPENINGS = (
    "[background:",
    *(f"[{day}day 0000-" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")),
)
# A model that has written this much of nothing but notes is going round in circles.
_LOST_CHARACTERS = 400


class NoteFilter:
    """Keeps a weak model from reading its notes aloud. Once in the history, the habit would feed itself.

    A note ends at its bracket or with its line.
    """

    def __init__(self) -> None:
        self._spoke = False
        self._dropped = 0  # characters
        self._held = ""
        self._in_note = False
        self._after_note = False

    @property
    def only_notes(self) -> bool:
        return not self._spoke and self._dropped > 0

    @property
    def stopped(self) -> bool:
        return not self._spoke and self._dropped > _LOST_CHARACTERS

    def feed(self, chunk: str) -> str:
        text = "".join(map(self._take, chunk))
        self._spoke |= bool(text.strip())
        return text

    def finish(self) -> str:
        held, self._held = self._held, ""
        return "" if self._dropped else held

    def _take(self, character: str) -> str:
        if self._in_note or (self._after_note and character.isspace()):
            self._in_note &= character not in "]\n"
            self._dropped += 1
            return ""
        self._after_note = False
        released, self._held = (self._held, "[") if character == "[" else ("", self._held + character)
        shape = re.sub(r"\d", "0", self._held.lower())
        if shape in _NOTE_OPENINGS:
            self._held, self._in_note, self._after_note = "", True, True
            self._dropped += len(shape)
        elif not any(opening.startswith(shape) for opening in _NOTE_OPENINGS):
            released, self._held = self._held, ""
        return released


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
