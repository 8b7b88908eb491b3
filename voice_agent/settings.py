"""The one settings model. Each setting has the same name as a flag, a variable, a key in config.toml and in the API."""

import ipaddress
import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)


def _as_list(value: Any) -> Any:
    """A variable holds a list as JSON, or with commas."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith('["'):
        return json.loads(value)
    return [item.strip() for item in re.split("[,，、\n]", value) if item.strip()]


def _word(value: Any) -> Any:
    """In lower case, with the other ways of saying on and off."""
    word = str(value).strip().lower()
    return "on" if word in ("true", "yes", "1") else "off" if word in ("false", "no", "0") else word


def _http_url(url: str) -> str:
    url = url if "://" in url else f"http://{url}"
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in url:
        raise ValueError("it should be a URL such as http://127.0.0.1:11434/v1")
    if "@" in parts.netloc:
        raise ValueError(
            "it should not hold a user name or password; a key has a setting of its own, such as llm_api_key"
        )
    return url


def _secret(text: str) -> str:
    if not re.fullmatch("[!-~]+", text):
        raise ValueError("it should be ASCII letters, digits and punctuation, with no spaces")
    return text


def _ice_server(url: str) -> str:
    if not re.fullmatch(r"(stun:|turns?:[^\s:]+:\S+@)[\w.-]+(:\d+)?(\?transport=(udp|tcp))?", url):
        raise ValueError("it should be stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT")
    return url


def _quiet_hours(value: Any) -> str:
    """As HH:MM-HH:MM. People also write "22-8" and "10pm to 7:30am"."""
    if (text := _word(value)) in ("off", "none"):
        return "off"
    end = r"([01]?[0-9]|2[0-4])(?:[:：.]([0-5][0-9]))? ?(?:([ap])m)?"
    ends = []
    if match := re.fullmatch(f"{end} ?(?:[-–—~～到]|to) ?{end}", text):
        for hour, minute, half in (match.groups()[:3], match.groups()[3:]):
            ends.append(f"{int(hour) % 12 + 12 * (half == 'p') if half else int(hour) % 24:02}:{minute or '00'}")
    if len(set(ends)) != 2:
        raise ValueError("it should be two different times, such as 22:00-08:00, or off")
    return "-".join(ends)


def _timezone(name: str) -> str:
    for known in available_timezones():
        if known.casefold() == name.casefold():
            return known
    raise ValueError("it should be an IANA name such as Europe/London or Asia/Shanghai")


_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=_PRINTABLE)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=_PRINTABLE)]
Url = Annotated[Text, AfterValidator(_http_url)]
Secret = Annotated[Text, AfterValidator(_secret)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Address = Annotated[str, AfterValidator(lambda text: str(ipaddress.ip_address(text)))]
Listed = BeforeValidator(_as_list)
Switch = Annotated[Literal["on", "off"], BeforeValidator(_word)]

# Each key, and the setting that names the one server it may be sent to.
URL_OF_KEY = {f"{server}_api_key": f"{server}_url" for server in ("llm", "embeddings", "summary", "backup", "asr")}


def _search_engine(text: str) -> str | None:
    word = _word(text)
    if word not in ("off", "ddgs") and not re.search("[.:]|^localhost", word):
        raise ValueError("it should be ddgs, off, or a SearXNG server's URL such as http://127.0.0.1:8080")
    return None if word == "off" else "ddgs" if word == "ddgs" else _http_url(text)


class McpServerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: Folder | None = None
    url: Url | None = None
    headers: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _as_pasted(cls, value: Any) -> Any:
        """Other programs' settings name a `type`, which the command or the URL implies."""
        if not isinstance(value, dict):
            return value
        return {key.lower(): each for key, each in value.items() if key.lower() != "type"}

    @model_validator(mode="after")
    def _one_way(self) -> "McpServerSettings":
        if bool(self.command) == bool(self.url):
            raise ValueError("each server should have either a command or a url")
        return self


McpServers = Annotated[
    dict[Annotated[str, StringConstraints(pattern=r"^[\w-]{1,32}$")], McpServerSettings],
    Field(max_length=32),
    BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value),
]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    host: Text = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65535)
    data_dir: Folder = Field(default_factory=lambda: user_data_path("voice-agent", appauthor=False))
    models_dir: Folder = Field(default_factory=lambda: user_cache_path("voice-agent", appauthor=False) / "models")
    persona: Name | None = None
    voice: Name | None = None
    language: Literal["en", "zh", "auto"] | None = None
    timezone: Annotated[Name, AfterValidator(_timezone)] | None = None
    user_name: Name | None = None
    listening: Annotated[Literal["open", "push-to-talk", "wake"], BeforeValidator(_word)] = "open"
    patience: float = Field(default=1.0, ge=0.5, le=4)
    asr_model: Text = "whisper-base"
    asr_url: Url | None = None
    asr_api_key: Secret | None = Field(default=None, repr=False)
    asr_names: Annotated[tuple[Name, ...], Field(max_length=50), Listed] = ()
    llm_url: Url | None = None
    llm_model: Text | None = None
    llm_api_key: Secret | None = Field(default=None, repr=False)
    embeddings: Text | None = None
    embeddings_url: Url | None = None
    embeddings_api_key: Secret | None = Field(default=None, repr=False)
    summary_model: Text | None = None
    summary_url: Url | None = None
    summary_api_key: Secret | None = Field(default=None, repr=False)
    backup_model: Text | None = None
    backup_url: Url | None = None
    backup_api_key: Secret | None = Field(default=None, repr=False)
    blocked_terms: Annotated[tuple[Name, ...], Field(max_length=2000), Listed] = ()
    guard: Text | None = None
    skills: Switch = "on"
    disabled_skills: Annotated[tuple[Name, ...], Field(max_length=2000), Listed] = ()
    llm_tools: Switch | None = None
    web_search: Annotated[Text, AfterValidator(_search_engine)] | None = None
    mcp_servers: McpServers = Field(default={}, repr=False)
    allowed_tools: Annotated[tuple[Name, ...], Field(max_length=2000), Listed] = ()
    initiative: Annotated[Literal["never", "rarely", "sometimes", "often"], BeforeValidator(_word)] = "sometimes"
    quiet_hours: Annotated[str, BeforeValidator(_quiet_hours)] = "22:00-08:00"
    town: Switch = "on"
    town_clock: Annotated[Literal["real", "fast"], BeforeValidator(_word)] = "real"
    town_model: Annotated[Literal["local", "any", "off"], BeforeValidator(_word)] = "local"
    town_calls_per_hour: int = Field(default=12, ge=0, le=600)
    town_sharing: Switch = "off"
    turn_log: Annotated[Literal["file", "stderr", "off"], BeforeValidator(_word)] = "file"
    turn_log_text: Switch = "off"
    token: Secret | None = Field(default=None, repr=False)
    tls_cert: Folder | None = None
    tls_key: Folder | None = None
    public_url: Url | None = None
    max_calls: int = Field(default=32, ge=1, le=1000)
    ice_servers: Annotated[tuple[Annotated[str, AfterValidator(_ice_server)], ...], Listed] = Field(
        default=(), repr=False
    )
    ice_hosts: Annotated[tuple[Address, ...], Listed] = ()

    @field_validator("language", mode="before")
    @classmethod
    def _without_region(cls, value: Any) -> Any:
        """People write "EN" and "zh-CN"."""
        return re.split("[-_]", value.strip().lower())[0] if isinstance(value, str) else value


def origin_of(url: str | None) -> tuple[str, str] | None:
    """A key is for one server, which is this much of a URL."""
    return (urlsplit(url).scheme, urlsplit(url).netloc.lower()) if url else None
