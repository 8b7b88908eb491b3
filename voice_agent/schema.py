"""What the models of the routes' answers, a call's events and the commands' --json have in common."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, WithJsonSchema

# pydantic would write UTC as "Z", where clients have always been given "+00:00".
_DATE_TIME = WithJsonSchema({"type": "string", "format": "date-time"})
IsoTime = Annotated[datetime, PlainSerializer(datetime.isoformat, str), _DATE_TIME]
IsoSeconds = Annotated[datetime, PlainSerializer(partial(datetime.isoformat, timespec="seconds"), str), _DATE_TIME]


class ApiModel(BaseModel):
    """`model_validate` reads the fields from any object that has them. A docstring is shown in /openapi.json."""

    model_config = ConfigDict(
        frozen=True,
        from_attributes=True,
        defer_build=True,  # most are never used in a run, and each takes about a millisecond to build
        json_schema_serialization_defaults_required=True,
    )


def absent_if_none(description: str) -> Any:
    """A field that is left out of the JSON, rather than given as null."""
    return Field(None, description=description, exclude_if=lambda value: value is None)
