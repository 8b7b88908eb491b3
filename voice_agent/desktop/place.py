"""Where the character stands and how large it is, kept from one run to the next. All in Qt's logical pixels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.files import read_text, write_atomically

MIN_SIZE, USUAL_SIZE, MAX_SIZE = 120, 240, 720
# Above the character, for its speech bubble and notices. css/companion.css has the same figure.
ROOM = 240
_MIN_WIDTH = 320
_CORNER_GAP = 24
_MAX_FILE_BYTES = 10_000

log = logging.getLogger(__name__)
Coordinate = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int


class Placement(BaseModel):
    """`x` and `y` are the point between its feet, which stays put as it grows."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    x: Coordinate
    y: Coordinate
    size: Coordinate = USUAL_SIZE

    def window(self) -> Box:
        width, height = max(self.size, _MIN_WIDTH), self.size + ROOM
        return Box(self.x - width // 2, self.y - height, width, height)

    def resized(self, size: int) -> "Placement":
        return Placement(x=self.x, y=self.y, size=_clamp(size, MIN_SIZE, MAX_SIZE))


def on_screen(place: Placement | None, screens: Sequence[Box]) -> Placement:
    """Moved, and shrunk if need be, to lie within the nearest screen. None is the first screen's bottom right."""
    if place is None:
        first = screens[0]
        place = Placement(
            x=first.x + first.width - _MIN_WIDTH // 2 - _CORNER_GAP, y=first.y + first.height - _CORNER_GAP
        )
    x, y = place.x, place.y - place.size // 2

    def distance(screen: Box) -> int:
        across = x - _clamp(x, screen.x, screen.x + screen.width)
        return abs(across) + abs(y - _clamp(y, screen.y, screen.y + screen.height))

    screen = min(screens, key=distance)
    place = place.resized(min(place.size, screen.width, screen.height - ROOM))
    window = place.window()
    left = _clamp(window.x, screen.x, screen.x + screen.width - window.width)
    top = _clamp(window.y, screen.y, screen.y + screen.height - window.height)
    return Placement(x=place.x + left - window.x, y=place.y + top - window.y, size=place.size)


def load_place(path: Path) -> Placement | None:
    """None if there is none to be had: losing one's place is no reason not to start."""
    try:
        return Placement.model_validate_json(read_text(path, _MAX_FILE_BYTES)) if path.exists() else None
    except (OSError, VoiceAgentError, ValidationError):
        log.warning("Cannot read the window's place from %s, so it starts in the corner.", path)
    return None


def save_place(path: Path, place: Placement) -> None:
    try:
        write_atomically(path, place.model_dump_json().encode(), durable=False)
    except OSError as error:
        log.warning("Cannot remember the window's place in %s: %s.", path, error.strerror)


def _clamp(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))
