"""What the models of the routes' answers, a call's events and the commands' --json have in common.

A row that comes by the hundred, such as a message, is a TypedDict inside its model: as a model of its own it takes
twice as long to send.
"""

from datetime import datetime
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, WithJsonSchema, with_config

# pydantic would write UTC as "Z", where clients have always been given "+00:00".
_DATE_TIME = WithJsonSchema({"type": "string", "format": "date-time"})
IsoTime = Annotated[datetime, PlainSerializer(datetime.isoformat, str), _DATE_TIME]
IsoText = Annotated[str, _DATE_TIME]  # a time that has been written already
IsoSeconds = Annotated[datetime, PlainSerializer(partial(datetime.isoformat, timespec="seconds"), str), _DATE_TIME]


class ApiModel(BaseModel):
    """`model_validate` reads the fields from any object that has them. A docstring is shown in /openapi.json."""

    model_config = ConfigDict(
        frozen=True,
        from_attributes=True,
        defer_build=True,  # a command uses few of them, and building one takes time
        json_schema_serialization_defaults_required=True,
    )


def _require_only_its_required_keys(schema: dict[str, Any], row: Any) -> None:
    schema["required"] = [name for name in schema["properties"] if name in row.__required_keys__]


# Marks a TypedDict. Inside an ApiModel, pydantic's schema would otherwise call all of its keys required.
api_row = with_config(ConfigDict(json_schema_extra=_require_only_its_required_keys))


def absent_if_none(description: str) -> Any:
    """A field that is left out of the JSON, rather than given as null."""
    return Field(None, description=description, exclude_if=lambda value: value is None)
