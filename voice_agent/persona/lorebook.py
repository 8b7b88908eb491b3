"""Which lore the last messages call for."""

import time
import zlib
from collections.abc import Sequence

from voice_agent.language import estimate_tokens
from voice_agent.persona.lore_keys import PatternSearch, holds_word, is_pattern
from voice_agent.persona.macros import MacroNames, expand, expand_for_speech, names_for
from voice_agent.persona.model import LoreEntry, Persona
from voice_agent.persona.text import CHARACTERS_READ_PER_TOKEN, cut

MAX_RECURSIONS = 3
# Each key is looked for in this much text at most, of the messages and again of the entries that they activate.
MAX_SCANNED_CHARACTERS = 4000
MAX_KEYS = 256
# Processor seconds. A book of thousands of entries may not be read to its end, rather than hold up the turn.
SCAN_SECONDS = 0.2


def lore(persona: Persona, recent: Sequence[str], user_name: str | None, budget: int) -> list[str]:
    """The activated entries, lowest order first. `recent` ends with the new message; `budget` is in tokens."""
    if not persona.lore:
        return []
    names, prepare = names_for(persona, user_name), expand if persona.story else expand_for_speech
    budget = min(budget, persona.lore_budget or budget)
    # The sort is stable, so among equals the direct matches stay ahead of those found by recursion.
    ranked = sorted(_activated(persona, recent, names), key=_rank, reverse=True)
    kept: dict[str, LoreEntry] = {}
    long: dict[str, LoreEntry] = {}
    groups: set[str] = set()
    left, reserved = budget, 0
    for entry in ranked:
        if left <= 0:
            break
        text = prepare(entry.content[: budget * CHARACTERS_READ_PER_TOKEN], names)
        if not text or text in kept or entry.group in groups:
            continue
        if (cost := estimate_tokens(text)) > budget // 2:
            # Long entries are sure of half the budget between them, and get whatever the short ones leave.
            if not long:
                reserved = min(left, budget // 2)
                left -= reserved
            long[text] = entry
        elif cost <= left:
            kept[text], left = entry, left - cost
        else:
            continue
        groups.update(filter(None, [entry.group]))
    left += reserved
    for text, entry in long.items():
        if fitted := cut(text, left, mid_sentence=not kept):
            kept[fitted], left = entry, left - estimate_tokens(fitted)
    return sorted(kept, key=lambda text: kept[text].order)


def _rank(entry: LoreEntry) -> tuple[int, int]:
    return entry.order if entry.priority is None else entry.priority, entry.order


def _activated(persona: Persona, recent: Sequence[str], names: MacroNames) -> list[LoreEntry]:
    waiting = [entry for index, entry in enumerate(persona.lore) if entry.enabled and _lucky(entry, index, recent)]
    active: list[LoreEntry] = []
    patterns, recursed = PatternSearch(), ""
    deadline = time.thread_time() + SCAN_SECONDS
    for _ in range(1 + MAX_RECURSIONS * persona.lore_recursive):
        scan = _Scan(recent, persona.lore_scan_depth, recursed, names, patterns)
        found: list[LoreEntry] = []
        missed: list[LoreEntry] = []
        for entry in waiting:
            (found if entry.constant or (time.thread_time() < deadline and scan.activates(entry)) else missed).append(
                entry
            )
        active += found
        waiting = [entry for entry in missed if not entry.exclude_recursion]
        more = "".join(f"\n{entry.content}" for entry in found if not entry.prevent_recursion)
        if not more or len(recursed) >= MAX_SCANNED_CHARACTERS:
            break
        recursed += "\n" + expand(more[: MAX_SCANNED_CHARACTERS - len(recursed)], names, hidden_keys=True)
    return active


def _lucky(entry: LoreEntry, index: int, recent: Sequence[str]) -> bool:
    """The dice follow from the messages, so that a turn which is started twice gets the same prompt."""
    if entry.probability == 100:
        return True
    return zlib.crc32(f"{index}{list(recent[-2:])!a}".encode()) % 100 < entry.probability


class _Scan:
    def __init__(
        self, recent: Sequence[str], depth: int, recursed: str, names: MacroNames, patterns: PatternSearch
    ) -> None:
        self._recent = recent
        self._depth = depth
        self._recursed = recursed
        self._names = names
        self._patterns = patterns
        self._texts: dict[int, tuple[str, str]] = {}

    def activates(self, entry: LoreEntry) -> bool:
        if not any(self._finds(key, entry) for key in entry.keys[:MAX_KEYS]):
            return False
        if any(self._finds(key, entry) for key in entry.exclude_keys[:MAX_KEYS]):
            return False
        found = [self._finds(key, entry) for key in entry.secondary_keys[:MAX_KEYS]]
        outcomes = {"any": any(found), "all": all(found), "not_any": not any(found), "not_all": not all(found)}
        return not found or outcomes[entry.secondary_logic]

    def _finds(self, key: str, entry: LoreEntry) -> bool:
        depth = (self._depth if entry.scan_depth is None else entry.scan_depth) + entry.sticky
        text, folded = self._text(min(depth, len(self._recent)))
        if is_pattern(key):
            return self._patterns.finds(key, text)
        if "{{" in key:
            key = expand(key, self._names)
        if entry.case_sensitive:
            return holds_word(text, key, entry.whole_words)
        return holds_word(folded, key.casefold(), entry.whole_words)

    def _text(self, depth: int) -> tuple[str, str]:
        if depth not in self._texts:
            text = "\n".join(self._recent[len(self._recent) - depth :])[-MAX_SCANNED_CHARACTERS:] + self._recursed
            self._texts[depth] = text, text.casefold()
        return self._texts[depth]
