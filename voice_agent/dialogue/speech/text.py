"""Turning a model's written text into text to be spoken, as it streams.

Each rule waits until it has seen enough to decide, so the result is the same however the text is split.
"""

import re
import unicodedata
from html import unescape

import regex

from voice_agent.dialogue.speech.formulas import FORMULA, plain_formula
from voice_agent.dialogue.speech.stage_directions import is_face, is_stage_direction
from voice_agent.language import has_han

# An opening mark with no closing one within this many characters, or on its line, is only a stray mark.
LONGEST_ASIDE = 240

_CLOSERS = {"(": ")）", "（": ")）", "[": "]", "【": "】"}
_BLOCKS = {"<think>": "</think>", "<thinking>": "</thinking>", "```": "```", "<!--": "-->"}
_BLOCKS |= {"<style": "</style>", "<script": "</script>", "<svg": "</svg>"}
_LINE_MARKS = re.compile(r"[ \t#>*+•=|:-]*")
# A tag may be of any length, and run over lines, once an attribute shows that it is one.
_TAG = regex.compile(r"""<[/!]?[A-Za-z|][^<>\n="]{0,80}(?:(?<=\w)=(?:"[^"]{0,4000}"|[^<>"]){0,4000}+)?>""")
_ENTITY = regex.compile(r"&(?:[a-z]{2,6}|#\d{2,6});")
_COMMAND = regex.compile(r"\\[A-Za-z]+(?P<group>\{(?:[^{}\n]|(?&group)){0,200}\})*+")
_FORMULA_ENDS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)"}
# What a face such as (づ￣3￣)づ has around it: arms, and whatever they throw.
_ARM = re.compile("[づつっノﾉシブヾヽゞ丿凸Σσψφლงوᕗᕤ٩۶ε]|[oOqpdbmvy](?![A-Za-z])")
_AFTER_FACE = re.compile(f"(?:{_ARM.pattern}|[_/\\\\~～*:･ﾟ゛︵彡]|[^\\x00-\\x7f\\w\\s，。！？、“”「」（…—])*")
_SIGNED = re.compile(r" ?[-−$€£¥]?")
_ASCII_RUN = re.compile(r"[!-~]*")
_WORD = re.compile(r"[A-Za-z0-9]+")
_BEFORE_COMMA = re.compile(r"[A-Za-z0-9']+,")
_URL = re.compile(
    r"(?:(?:https?|ftp)://|www\.|[a-z0-9-]+(?:\.[a-z0-9-]+)*\.(?:com|org|net|io|cn|edu|gov|dev|ai)/)"
    r"(?:[^()<>\"*`\[\]]|\([^()]*\))*",
    re.IGNORECASE,
)
_FACE = re.compile(r"(?:[:;]-?[()DP]+|<3|\^_*\^)[.!]?")
_SPELT_FACES = ("QAQ", "QwQ", "TwT", "OwO", "OvO", "UwU", "orz")
_LINK_TARGET = re.compile(r"\((?:[^()\s]|\([^()\s]*\))*\)")
_SPOKEN_SYMBOLS = "°℃℉"


class _NeedMore(Exception):
    pass


class SpeechText:
    """`text` is what to say so far, and `sources[i]` is where its character `i` stands in `written`."""

    def __init__(self) -> None:
        self.written = ""
        self.text = ""
        self.sources: list[int] = []
        self.finished = False
        self._at = 0
        self._skips: dict[int, int] = {}  # closing marks and link targets ahead: where each starts and ends

    def feed(self, chunk: str) -> None:
        self.written += chunk
        try:
            while self._at < len(self.written):
                self._at = self._skips.pop(self._at, 0) or self._step(self._at)
        except _NeedMore:
            pass

    def finish(self) -> None:
        self.finished = True
        self.feed("")

    def _need(self, end: int) -> None:
        if end > len(self.written) and not self.finished:
            raise _NeedMore

    def _run(self, pattern: re.Pattern[str], at: int) -> str:
        """All that the pattern matches here, once it is known that no more will."""
        match = pattern.match(self.written, at)
        assert match
        self._need(match.end() + 1)
        return match.group()

    def _whole(self, pattern: "regex.Pattern[str]", at: int) -> str:
        """The match here, if there is one, of a pattern that has a closing mark."""
        match = pattern.match(self.written, at, partial=not self.finished)
        if match and match.partial:
            raise _NeedMore
        return str(match[0]) if match else ""

    def _say(self, text: str, at: int) -> None:
        self.text += text
        self.sources += range(at, at + len(text))

    def _space(self, at: int) -> None:
        if self.text and not self.text[-1].isspace():
            self._say(" ", at)

    def _step(self, at: int) -> int:
        """Deal with what starts here, and return where the next thing starts."""
        written, character = self.written, self.written[at]
        previous = written[at - 1] if at else "\n"
        if previous == "\n":
            marks = self._run(_LINE_MARKS, at)
            # A bullet, heading or rule ends in a space or with its line; "*sighs*" and "-5" do not.
            length = len(marks) if written[at + len(marks) :][:1] in ("\n", "\r", "") else marks.rfind(" ") + 1
            if length:
                return at + length
        if character == "\n":
            if self.text and self.text[-1] != "\n":
                self._say("\n", at)
            return at + 1
        if character in ":;<^" and previous.isspace() and _FACE.fullmatch(face := self._run(_ASCII_RUN, at)):
            return at + len(face)
        if character in "<`":
            return self._markup(at)
        if character in "$\\" and (end := self._formula(at)):
            return end
        if character == "&" and (entity := self._whole(_ENTITY, at)):
            for each in unescape(entity)[:1]:
                self._symbol(each, previous, at)
            return at + len(entity)
        if self._is_arm(at):
            return at + 1
        if character in "*_" or character in _CLOSERS:
            return self._aside(at)
        if character.isascii() and character.isalnum():
            return self._word(at)
        if character == "!" and previous.isspace():
            self._need(at + 2)
            if written.startswith("![", at):
                return at + 1
        self._symbol(character, previous, at)
        return at + 1

    def _word(self, at: int) -> int:
        # A word before a comma starts no address, so there is no need to see what follows.
        if not _BEFORE_COMMA.match(self.written, at) and (url := _URL.match(self._run(_ASCII_RUN, at))):
            return at + len(url.group().rstrip(".,;:!?'"))
        word = self._run(_WORD, at)
        if word == "T" and not _BEFORE_COMMA.match(self.written, at) and self.written.startswith("T_T", at):
            return at + 3
        if word in _SPELT_FACES:
            return at + len(word)
        self._say(word, at)
        return at + len(word)

    def _symbol(self, character: str, previous: str, at: int) -> None:
        category = unicodedata.category(character)
        if character in "~～":
            if previous.isdigit() or self._before_number(at + 1):
                self._say("~", at)
            elif has_han(previous):
                self._say("，", at)
        elif character == "^" and (previous.isascii() and previous.isalnum()) and self._before_number(at + 1):
            self._say("^", at)
        elif (
            character.isspace() or character in "|\\" or (category in ("So", "Sk") and character not in _SPOKEN_SYMBOLS)
        ):
            self._space(at)
        elif category[0] != "C" and category != "Me" and not "\ufe00" <= character <= "\ufe0f":
            self._say(character, at)

    def _before_number(self, at: int) -> bool:
        at += len(self._run(_SIGNED, at))
        return self.written[at : at + 1].isdigit()

    def _is_arm(self, at: int) -> bool:
        """Whether this is the arm before a face, as in ヽ(´▽`)ノ, and not the end of a word."""
        written = self.written
        if not _ARM.fullmatch(written[at]) or re.match("[A-Za-z\u3041-\u30ff]", written[at - 1 : at]):
            return False
        self._need(at + 2)
        if not written.startswith(("(", "（"), at + 1):
            return False
        return is_face(self._run(re.compile(r"[^)）\n]{0,30}"), at + 2))

    def _formula(self, at: int) -> int | None:
        """Where the LaTeX that starts here ends."""
        written = self.written
        self._need(at + 2)
        start = at + 2
        if closer := _FORMULA_ENDS.get(written[at:start]):
            if (end := written.find(closer, start, start + LONGEST_ASIDE)) < 0:
                self._need(start + LONGEST_ASIDE)
                return start
        elif written[at] == "$":
            start, closer = at + 1, "$"
            end = start + len(self._run(FORMULA, start))
            if not written.startswith("$", end) or written[end - 1] in " $":
                return None
            self._need(end + 2)
            if written[end + 1 : end + 2].isdigit():  # $5-$10
                return None
        elif command := _COMMAND.match(written, at):
            start, end, closer = at, command.end(), ""
            self._need(end + 1)
            if written.startswith("{", end) and "\n" not in written[end:]:
                self._need(end + LONGEST_ASIDE)
            if "{" not in command[0] and plain_formula(command[0]) == command[0][1:]:  # as in C:\Users
                return None
        else:
            return None
        said = plain_formula(written[start:end])
        self._say(said[: end + len(closer) - at], at)
        return end + len(closer)

    def _markup(self, at: int) -> int:
        written = self.written
        for opener, closer in _BLOCKS.items():
            ahead = written[at : at + len(opener)].lower()
            if opener.startswith(ahead):
                self._need(at + len(opener))
            if ahead == opener:
                end = re.compile(closer, re.IGNORECASE).search(written, at + len(opener))
                self._need(end.end() if end else len(written) + 1)
                self._space(at)
                return end.end() if end else len(written)
        if tag := self._whole(_TAG, at):
            self._space(at)
            return at + len(tag)
        if written[at] == "<":
            self._say("<", at)
        return at + 1

    def _aside(self, at: int) -> int:
        """Brackets, or a pair of asterisks or underscores."""
        written, opener = self.written, self.written[at]
        if opener in _CLOSERS:
            closer = f"[{re.escape(_CLOSERS[opener])}]"
        else:
            opener = self._run(re.compile(re.escape(opener) + "+"), at)
            closer = re.escape(opener)
            previous, following = written[at - 1 : at], written[at + len(opener) :][:1]
            if not following.strip() or (previous.isascii() and previous.isalnum() and following.isalnum()):
                if opener == "*" and self.text.rstrip()[-1:].isdigit() and following:
                    self._say("×", at)
                elif opener == "_":
                    self._space(at)
                return at + len(opener)
        start = at + len(opener)
        close = re.compile(f"{closer}|\n").search(written, start, start + LONGEST_ASIDE)
        if close is None:
            self._need(start + LONGEST_ASIDE + 1)
            if len(written) > start + LONGEST_ASIDE:
                return start
        elif close.group() == "\n":
            return start
        inside_end, end = close.span() if close else (len(written), len(written))
        if opener in "(（" and is_face(written[start:inside_end]):
            self._space(at)
            return end + len(self._run(_AFTER_FACE, end))
        gap = self._run(re.compile(r"[ \t*_]*"), end)
        if opener == "[" and written.startswith("(", end):
            self._run(re.compile(r"\S*"), end)
            if target := _LINK_TARGET.match(written, end):
                self._skips[inside_end] = target.end()
                return target.end() if written[at - 1 : at] == "!" else start
        before, after = self.text.rstrip(" ")[-1:], written[end + len(gap) :][:1]
        if is_stage_direction(opener, written[start:inside_end], before, after):
            self._space(at)
            return end
        if opener in "(（":
            self._say(opener, at)
        elif close:
            self._skips[inside_end] = end
        return start
