"""Which messages are ready to be digested, and which days for a diary entry. No I/O."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta

from voice_agent.storage.items import Item
from voice_agent.storage.messages import Message

EXCHANGES = 5
MOST_MESSAGES = 30  # in a stretch, which unanswered greetings can lengthen
# Fewer exchanges are digested once the talk has stopped for this long.
STOPPED = timedelta(minutes=10)
DIARY_DAYS = 7  # the latest days that have summaries; older ones are not caught up


def next_stretch(pending: Sequence[Message], now: datetime) -> Sequence[Message]:
    """The oldest few exchanges of one conversation and one day, or nothing if more of them may follow."""
    asked = 0
    for index, message in enumerate(pending):
        asked += message.role == "user"
        moved_on = (message.conversation_id, message.time.date()) != (
            pending[0].conversation_id,
            pending[0].time.date(),
        )
        if asked > EXCHANGES or index == MOST_MESSAGES or (moved_on and message.role == "user"):
            return pending[:index]
    whole = asked == EXCHANGES and pending[-1].role == "assistant"
    # A clock that was set back must not hold the work up until it gets there again.
    return pending if pending and (whole or abs(now - pending[-1].time) >= STOPPED) else ()


def next_diary(summaries: Sequence[Item], written: Collection[date], before: date) -> list[Item]:
    """The summaries of the earliest day that is over and has no entry, oldest first."""
    days: dict[date, list[Item]] = defaultdict(list)
    for summary in sorted(summaries, key=lambda each: each.time):
        if summary.sources and summary.time.date() < before:
            days[summary.time.date()].append(summary)
    return next((days[day] for day in sorted(days)[-DIARY_DAYS:] if day not in written), [])
