"""The two pages and their files.

A page names its scripts and styles under `/static/@REVISION/`, and modules import by relative paths. So a browser keeps
all hundred of them without asking again, and an edit to any one gives them all a new address at the next reload.
"""

import hashlib
import mimetypes
import re
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from voice_agent import __version__
from voice_agent.bundled import bundled
from voice_agent.server.context import for_members

router = APIRouter(include_in_schema=False)


class Files(StaticFiles):
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or bundled("web_client")
        self._revision = ""
        super().__init__(directory=self._folder)
        # The Windows registry can map these to text/plain, which browsers refuse to run or show.
        for kind, suffix in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
            mimetypes.add_type(kind, suffix)

    def page(self, name: str) -> HTMLResponse:
        states = sorted((str(path), path.lstat()) for path in self._folder.rglob("*.*"))
        stamps = [(path, state.st_size, state.st_mtime_ns) for path, state in states]
        self._revision = revision = "@" + hashlib.sha256(repr((__version__, stamps)).encode()).hexdigest()[:12]
        html = (self._folder / name).read_text(encoding="utf-8")
        return HTMLResponse(re.sub('"/static/(?=js/|css/)', f'"/static/{revision}/', html))

    async def get_response(self, path: str, scope: Scope) -> Response:
        if not (revised := re.fullmatch(r"(@\w+)[/\\](.+)", path)):
            return await super().get_response(path, scope)
        response = await super().get_response(revised[2], scope)
        # A page from before an edit or an upgrade gets today's file, which must not be kept under the old address.
        if revised[1] == self._revision:
            response.headers["cache-control"] = "private, max-age=31536000, immutable"
        return response


@router.get("/")
@for_members
def page(request: Request) -> HTMLResponse:
    files: Files = request.app.state.files
    return files.page("index.html")


@router.get("/town")
@for_members
def town_page(request: Request) -> HTMLResponse:
    files: Files = request.app.state.files
    return files.page("town.html")
