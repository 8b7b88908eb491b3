"""An OpenAI-compatible `/v1/audio/transcriptions` on loopback, which keeps its connections open."""

import asyncio
import json
import re
from contextlib import suppress

from tests.fakes.speech_server import FakeHttpServer


class FakeTranscriptionServer(FakeHttpServer):
    """It hears `text` in everything, after `delay` seconds. Its `requests` are their form fields.

    With `scores` of None it refuses verbose_json, as OpenAI's newer models do. `fault` is stall, abort, error or page.
    """

    model = "large-v3"

    def __init__(self, text="Hello there.", key=None, delay=0):
        super().__init__()
        self.text, self.key, self.delay = text, key, delay
        self.scores = {"avg_logprob": -0.2, "no_speech_prob": 0.01}
        self.unprompted = None  # what it hears in place of `text` when it is given no prompt
        self.fault = None
        self.connections = 0

    async def _handle(self, reader, writer):
        self.connections += 1
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
                form = _form(headers["content-type"], await reader.readexactly(int(headers["content-length"])))
                self.requests.append(form)
                if self.fault == "stall":
                    await reader.read()
                if self.fault in ("stall", "abort"):
                    return
                await asyncio.sleep(self.delay)
                status, answer = self._answer(first, headers.get("authorization", ""), form)
                data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
                writer.write(b"HTTP/1.1 %d X\r\ncontent-length: %d\r\n\r\n%s" % (status, len(data), data))

    def _answer(self, first, authorization, form):
        if not first.startswith("POST /v1/audio/transcriptions "):
            return 404, {"detail": "Not Found"}
        if self.key and authorization != f"Bearer {self.key}":
            return 401, {"error": {"message": f"Incorrect API key provided: {authorization}"}}
        if self.fault:
            return (200, "<html>Sign in</html>") if self.fault == "page" else (503, f"No memory for {authorization}")
        if form["model"] != self.model:
            return 404, {"error": {"message": f"The model `{form['model']}` does not exist."}}
        text = self.unprompted if self.unprompted and "prompt" not in form else self.text
        if form["response_format"] == "json":
            return 200, {"text": text}
        if self.scores is None:
            return 400, {"error": {"message": "response_format 'verbose_json' is not compatible with this model."}}
        return 200, {"text": text, "segments": [{"text": text, **self.scores}]}


def _form(content_type, content):
    fields = {}
    for part in content.split(b"--" + content_type.partition("boundary=")[2].encode())[1:-1]:
        head, _, value = part[:-2].partition(b"\r\n\r\n")
        name = re.search(rb'name="(\w+)"', head)[1].decode()
        fields[name] = value if name == "file" else value.decode()
    return fields
