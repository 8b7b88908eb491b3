"""A SillyTavern chat, as the lines of an import."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# June 19, 2023 2:20pm. The month is English whatever this computer's language, so `strptime` would not do.
_WORDED = re.compile(r"([a-z]{3})[a-z]*\s+(\d\d?),\s*(\d{4}),?\s+(\d\d?):(\d\d?)\s*([ap])m", re.IGNORECASE)
# 2024-6-5 @14h 56m 50s 682ms, and 2024-07-12@01h31m37s with or without milliseconds. It is written in local time.
_HUMANIZED = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?")
_FIRST_MILLISECONDS = 10**11  # a smaller number counts seconds
_STEP = timedelta(milliseconds=1)


def is_chat_log(line: dict[str, Any]) -> bool:
    return "text" not in line and bool(line.keys() & {"mes", "chat_metadata", "character_name"})


class ChatLog:
    """It reads the lines in their order, which is the chat's."""

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone
        self._created: datetime | None = None
        self._last: datetime | None = None

    def read(self, line: dict[str, Any]) -> dict[str, Any] | None:
        """None for a line that nobody said. A ValueError says what is wrong with one."""
        if "mes" not in line:
            with suppress(ValueError):
                self._created = self._time(line.get("create_date"))
            return None
        text, speaker = _chosen(line), line.get("name")
        if _is_notice(line) or (isinstance(text, str) and not text.strip()):
            return None
        time = self._time(line["send_date"]) if line.get("send_date") else self._last or self._created
        if time is None:
            raise ValueError('has no "send_date"')
        # Many dates stop at the minute, and a swipe or an edit moves one.
        self._last = max(time, self._last + _STEP) if self._last else time
        role = "user" if line.get("is_user") in (True, "true") else "assistant"
        return {"role": role, "speaker": speaker, "time": self._last.isoformat(), "text": text}

    def _time(self, value: object) -> datetime:
        try:
            time = _parsed(str(value).strip(), self._zone)
            return time.replace(tzinfo=time.tzinfo or self._zone).astimezone(self._zone)
        except (ValueError, OverflowError, OSError):
            raise ValueError('has a "send_date" that is not a date as SillyTavern writes them') from None


def _is_notice(line: dict[str, Any]) -> bool:
    """A message that was only hidden from the model is marked `is_system` too."""
    extra = line.get("extra")
    typed = isinstance(extra, dict) and bool(extra.get("type"))
    return line.get("is_system") is True and (typed or str(line.get("name")).endswith("System"))


def _chosen(line: dict[str, Any]) -> object:
    """`mes` is the chosen swipe with any edits to it, unless the chat was saved while another was being written."""
    text, swipes, index = line["mes"], line.get("swipes"), line.get("swipe_id")
    if not (isinstance(swipes, list) and type(index) is int and 0 <= index < len(swipes)):
        return text or ""
    return swipes[index] if text in (None, "", "...") or text in swipes else text


def _parsed(text: str, zone: tzinfo | None) -> datetime:
    if re.fullmatch(r"\d{9,}(?:\.\d+)?", text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number >= _FIRST_MILLISECONDS else number, UTC)
    if found := _WORDED.fullmatch(text):
        month, hour = _MONTHS.index(found[1].lower()) + 1, int(found[4]) % 12 + 12 * (found[6].lower() == "p")
        return datetime(int(found[3]), month, int(found[2]), hour, int(found[5]), tzinfo=zone)
    if found := _HUMANIZED.fullmatch(text):
        year, month, day, hour, minute, second, milliseconds = map(int, found.groups("0"))
        return datetime(year, month, day, hour, minute, second, 1000 * milliseconds, zone)
    return datetime.fromisoformat(text.upper())
