"""A server's address, from a URL as people type it.

The program's other clients use this too. It is here because the GPT-SoVITS client must work without them.
"""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

MAX_CHARACTERS = 500
_LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")
_OLLAMA_ROUTE = re.compile(r"/api/(chat|generate|tags)$")
_PASTED_ROUTE = re.compile(
    r"/(chat/completions|completions|responses|models|embeddings|audio/(speech|transcriptions))$"
)


@dataclass(frozen=True, repr=False)
class Address:
    scheme: str
    host: str
    label: str  # host and port: safe to show
    path: str  # with no slash at its end
    query: str
    has_login: bool  # a user name or password was typed. It is not kept

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.label}"

    @property
    def local(self) -> bool:
        return _is_local(self.host)

    @property
    def roots(self) -> tuple[str, ...]:
        """The paths under which an OpenAI-compatible API may be, likeliest first."""
        path = _OLLAMA_ROUTE.sub("", self.path)
        root = _PASTED_ROUTE.sub("", path)
        if re.search(r"/v\d\w*$", root):
            return (root,)
        return (root, f"{root}/v1") if path else ("/v1", "")

    def url(self, root: str, route: str) -> str:
        return f"{self.origin}{root}{route}" + (f"?{self.query}" if self.query else "")

    def base(self, route: str, bare: str = "") -> str:
        """The URL without `route`, if that was pasted along with it, and with `bare` if no path is left.

        Raises `ValueError` for one that cannot be shown, since it may hold a secret.
        """
        if self.has_login or self.query:
            raise ValueError("it should hold no password or query")
        return self.origin + (self.path.removesuffix(route) or bare)


def parse_address(typed: str, public_scheme: str = "https") -> Address:
    """`public_scheme` is for a host on the internet that is typed with neither scheme nor port.

    The `ValueError` does not quote the text, which may be a key pasted into the wrong box.
    """
    typed = typed.strip()
    try:
        parts = urlsplit(typed if "://" in typed else f"//{typed}")
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
        well_formed = parts.scheme in ("", "http", "https") and re.fullmatch(r"[\w.:%-]+", host) and port != 0
        if not well_formed or len(typed) > MAX_CHARACTERS or re.search(r"[\s\\]", typed) or not typed.isprintable():
            raise ValueError
    except ValueError:
        raise ValueError("it should be a URL such as http://127.0.0.1:11434/v1") from None
    scheme = parts.scheme or ("https" if port == 443 else "http" if port or _is_local(host) else public_scheme)
    _, at, label = parts.netloc.rpartition("@")
    return Address(scheme, host, label.lower(), re.sub("/+", "/", parts.path).rstrip("/"), parts.query, bool(at))


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)
