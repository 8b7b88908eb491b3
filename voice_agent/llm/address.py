"""A server's address, from a URL as people type it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from tts.network import is_local_host
from voice_agent.llm.errors import LlmError

OLLAMA_ROUTE = re.compile(r"/api/(chat|generate|tags)$")
PASTED_ROUTE = re.compile(r"/(chat/completions|completions|responses|models)$")


@dataclass(frozen=True, repr=False)
class Address:
    origin: str  # may hold a user and password
    roots: tuple[str, ...]  # paths under which the API may be, likeliest first
    query: str
    host: str
    label: str  # host and port: safe to show

    @property
    def local(self) -> bool:
        return is_local_host(self.host)

    def url(self, root: str, route: str) -> str:
        return f"{self.origin}{root}{route}" + (f"?{self.query}" if self.query else "")


def parse_address(typed: str) -> Address:
    typed = typed.strip()
    try:
        parts = urlsplit(typed if "://" in typed else f"//{typed}")
        host, port = parts.hostname or "", parts.port
        if parts.scheme not in ("", "http", "https") or not re.fullmatch(r"[\w.:%-]+", host):
            raise ValueError
        host.encode("idna")
    except ValueError:
        # The text is not quoted, since it may be a key pasted into the wrong box.
        raise LlmError(
            "The language model's address (llm_url) is not a URL; it should look like http://localhost:11434/v1.",
            "llm_unreachable",
        ) from None
    scheme = parts.scheme or ("https" if port == 443 or not (port or is_local_host(host)) else "http")
    path = OLLAMA_ROUTE.sub("", re.sub("/+", "/", parts.path).rstrip("/"))
    root = PASTED_ROUTE.sub("", path)
    roots: tuple[str, ...]
    if re.search(r"/v\d\w*$", root):
        roots = (root,)
    elif path:
        roots = (root, f"{root}/v1")
    else:
        roots = ("/v1", "")
    return Address(f"{scheme}://{parts.netloc}", roots, parts.query, host, parts.netloc.rpartition("@")[2])
