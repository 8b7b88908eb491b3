"""Watching a reply for the owner's blocked terms."""

from dataclasses import dataclass, field
from functools import lru_cache

from voice_agent.guard.folding import fold, fold_character, in_spaced_word
from voice_agent.language import has_han, join_text


@dataclass(eq=False)
class _Node:
    """A place in the tree of terms, reached by `character`."""

    character: str = ""
    following: dict[str, "_Node"] = field(default_factory=dict)
    ends_term: bool = False


class TermWatch:
    """The work for each character is bounded by the longest term, however many terms there are."""

    def __init__(self, terms: tuple[str, ...]) -> None:
        self._root = _tree(terms)
        self._begun: dict[_Node, int] = {}  # matches under way, and the position at which each began
        self._in_word = False

    @property
    def hold_from(self) -> int | None:
        return min(self._begun.values(), default=None)

    def trips(self, character: str, position: int) -> bool:
        return any(self._step(part, position) for part in fold_character(character))

    def trips_at_end(self) -> bool:
        return any(node.ends_term for node in self._begun)

    def _step(self, character: str, position: int) -> bool:
        in_word = in_spaced_word(character)
        if not in_word and self.trips_at_end():
            return True
        begun: dict[_Node, int] = {}
        for node, start in self._begun.items():
            for reached in self._from(node, character):
                begun.setdefault(reached, start)
        if not (in_word and self._in_word) and (first := self._root.following.get(character)):
            begun.setdefault(first, position)
        self._begun, self._in_word = begun, in_word
        # A term that ends in a letter waits to see whether the word goes on.
        return not in_word and self.trips_at_end()

    def _from(self, node: _Node, character: str) -> list[_Node]:
        """An underscore may be emphasis or a space. Spaces may be repeated, and beside Chinese they do not count."""
        gap = character in " _"
        reached = node.following.get(" " if gap else character)
        stays = gap and (character == "_" or node.character == " " or has_han(node.character + "".join(node.following)))
        return [each for each in (reached, node if stays else None) if each]


def contains_term(text: str, terms: tuple[str, ...]) -> bool:
    watch = TermWatch(terms)
    return any(watch.trips(character, position) for position, character in enumerate(text)) or watch.trips_at_end()


@lru_cache(maxsize=8)
def _tree(terms: tuple[str, ...]) -> _Node:
    root = _Node()
    for term in terms:
        node = root
        for character in join_text(fold(term).replace("_", " ").split()):
            node = node.following.setdefault(character, _Node(character))
        node.ends_term = node is not root
    return root
