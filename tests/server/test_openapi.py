"""/openapi.json is the API's reference, so it has to say what every answer holds."""

import json
import re

import pytest
from fastapi import Response

from voice_agent.dialogue import events
from voice_agent.dialogue.wire import call_event
from voice_agent.server.api import create_api
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig

# Its answer is a file to save, in a format that is not ours.
CHARACTER_CARD = "GET /api/personas/{id}/export"


@pytest.fixture
def api(app):
    return create_api(app, ConnectionManager(IceConfig(["127.0.0.1"])))


def names_a_model(schema):
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return all(names_a_model(each) or each == {"type": "null"} for each in choices)
    return "$ref" in schema or ("items" in schema and names_a_model(schema["items"]))


def untyped_routes(document):
    return {
        f"{method.upper()} {path}"
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        for response in operation["responses"].values()
        for media_type, content in response.get("content", {}).items()
        if media_type in ("application/json", "text/event-stream") and not names_a_model(content.get("schema", {}))
    } - {CHARACTER_CARD}


async def test_every_json_route_has_a_response_model(api):
    assert untyped_routes(api.openapi()) == set()


@pytest.mark.parametrize("answer", [dict[str, str], list[dict], Response])
async def test_a_route_without_one_is_noticed(api, answer):
    @api.get("/new")
    def new() -> answer: ...

    assert "GET /new" in untyped_routes(api.openapi())


async def test_the_schema_holds_a_calls_events_and_the_shape_of_errors(http):
    document = (await http.get("/openapi.json")).json()
    schemas = document["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) <= set(schemas)

    caption = call_event(events.ClauseStarted("m1", "Hello.", 0.5, True)).model_dump(mode="json")
    assert caption == {"type": "caption", "message_id": "m1", "text": "Hello.", "duration_ms": 500}
    name = schemas["CallEvent"]["discriminator"]["mapping"]["caption"].rpartition("/")[2]
    assert schemas[name]["required"] == list(caption)
    assert set(schemas["HistoryMessage"]["properties"]) - set(schemas["HistoryMessage"]["required"]) == {
        "overheard",
        "unasked",
    }
    assert {"id", "score"} <= set(schemas["SearchResult"]["required"])
    assert "role" not in schemas["SearchResult"]["required"]

    refusal = await http.get("/api/history?limit=0")
    assert (refusal.status_code, list(refusal.json())) == (422, schemas["ErrorBody"]["required"])
