"""Lists as the routes and `--json` give them."""

from pydantic import Field

from voice_agent.schema import ApiModel


class ListEntry(ApiModel):
    id: int
    text: str
    done: bool


class NamedList(ApiModel):
    key: str = Field(description="`shopping`, `todo`, `notes`, or the name in lower case.")
    name: str
    items: list[ListEntry] = Field(description="Oldest first.")
