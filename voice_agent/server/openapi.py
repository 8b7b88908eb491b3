"""What /openapi.json needs beyond what FastAPI finds in the routes: the events of streams, and our errors."""

from typing import Annotated, Any

from fastapi import FastAPI
from pydantic import Field, TypeAdapter

from voice_agent.dialogue.wire import CallEvent
from voice_agent.schema import ApiModel
from voice_agent.server.chat import ChatEvent


class ErrorBody(ApiModel):
    detail: str = Field(description="The cause, in a sentence for the user.")
    code: str = Field(description="The kind of failure, for a program.")


_BESIDE_THE_ROUTES: dict[str, Any] = {
    "CallEvent": Annotated[CallEvent, Field(discriminator="type", description="The data of an RTVI `server-message`.")],
    "ChatEvent": Annotated[ChatEvent, Field(discriminator="type", description="The data of a server-sent event.")],
    "ErrorBody": ErrorBody,
}
_REFERENCE = "#/components/schemas/{model}"


class DocumentedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()  # which FastAPI keeps
        if "CallEvent" not in document["components"]["schemas"]:
            _complete(document)
        return document


def _complete(document: dict[str, Any]) -> None:
    schemas = document["components"]["schemas"]
    for name, shape in _BESIDE_THE_ROUTES.items():
        schema = TypeAdapter(shape).json_schema(mode="serialization", ref_template=_REFERENCE)
        for other, definition in schema.pop("$defs", {}).items():
            schemas.setdefault(other, definition)
        schemas[name] = schema
    # FastAPI's own description of a 422 is not what this server sends.
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    body = {"application/json": {"schema": {"$ref": _REFERENCE.format(model="ErrorBody")}}}
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "A refusal or a failure.", "content": body}
