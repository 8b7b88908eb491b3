"""Every setting, declared once. Its flag, variable, key in config.toml, API field and row in the manual come from here.

After a change, run `python -m tests.settings_reference` to write the flags and the manual's tables again.
"""

import ipaddress
import json
import re
from dataclasses import dataclass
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
    model_validator,
)
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from tts.address import parse_address
from tts.languages import language_code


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
    address = parse_address(url)
    if address.has_login:
        raise ValueError(
            "it should not hold a user name or password; a key has a setting of its own, such as llm_api_key"
        )
    return url if "://" in url else f"{address.scheme}://{url}"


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


def _language(value: str) -> str:
    return "auto" if value.strip().lower() == "auto" else language_code(value)


_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=_PRINTABLE)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=_PRINTABLE)]
Url = Annotated[Text, AfterValidator(_http_url)]
Secret = Annotated[Text, AfterValidator(_secret)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Address = Annotated[str, AfterValidator(lambda text: str(ipaddress.ip_address(text)))]
Listed = BeforeValidator(_as_list)
Names = Annotated[tuple[Name, ...], Field(max_length=2000), Listed]
Word = BeforeValidator(_word)
Switch = Annotated[Literal["on", "off"], Word]

# Each key, and the setting that names the one server it may be sent to.
_SERVERS = ("llm", "embeddings", "summary", "backup", "asr", "vision")
URL_OF_KEY = {f"{server}_api_key": f"{server}_url" for server in _SERVERS}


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


@dataclass(frozen=True)
class Offered:
    """How a setting is offered to people."""

    on_page: bool  # /api/settings shows it, and can change it
    default: str | None  # in words, where the value would not say it


def setting(default: Any, description: str, *, page: bool = False, usually: str | None = None, **checks: Any) -> Any:
    """`description` is Markdown, with links that are relative to docs/."""
    field: Any = Field(default, description=description, **checks)
    field.metadata.append(Offered(page, usually))
    return field


def secret(description: str, usually: str | None = None) -> Any:
    return setting(None, description, usually=usually, repr=False)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(frozen=True, extra="forbid", env_prefix="VOICE_AGENT_", enable_decoding=False)

    persona: Name | None = setting(
        None, "The id or name of the [persona](personas.md) that you talk to.", page=True, usually="chosen by locale"
    )
    voice: Name | None = setting(
        None,
        "The id or name of a [voice](voices.md). It also wins over the `GPTSOVITS_*` variables.",
        page=True,
        usually="the persona's",
    )
    language: Annotated[str, AfterValidator(_language)] | None = setting(
        None,
        "Any that Whisper knows, such as `en`, `zh` or `ja`, or `auto` to follow the speaker.",
        page=True,
        usually="the persona's",
    )
    timezone: Annotated[Name, AfterValidator(_timezone)] | None = setting(
        None, "Your time zone, such as `Asia/Shanghai`.", page=True, usually="this computer's"
    )
    user_name: Name | None = setting(None, "What the persona calls you, in up to 80 characters.", page=True)
    initiative: Annotated[Literal["never", "rarely", "sometimes", "often"], Word] = setting(
        "sometimes",
        "How often it makes [small talk](conversation.md#small-talk): `never`, `rarely`, `sometimes` or `often`.",
        page=True,
    )
    quiet_hours: Annotated[str, BeforeValidator(_quiet_hours)] = setting(
        "22:00-08:00", "When it makes no small talk, or `off`.", page=True
    )
    blocked_terms: Names = setting((), "A list of up to 2,000 [terms that are never said](guard.md).", page=True)
    guard: Text | None = setting(None, "[Your own guard](guard.md), as `module:name` or `file.py:name`.")

    listening: Annotated[Literal["open", "push-to-talk", "wake"], Word] = setting(
        "open",
        "How a call [listens](listening.md) at first: `open`, `push-to-talk` or `wake`. A page's own choice wins.",
        page=True,
    )
    patience: float = setting(
        1.0,
        "Multiplies the [wait for you to go on](listening.md#when-it-answers), from 0.5 to 4. Try 2 if it cuts in.",
        page=True,
        ge=0.5,
        le=4,
    )
    asr_model: Text = setting(
        "whisper-base",
        "The [recognizer](models.md#recognizers): a Whisper size, hub name or folder, or the model at `asr_url`.",
        page=True,
    )
    asr_url: Url | None = setting(
        None,
        "An OpenAI-compatible [server that recognizes speech](server.md#recognition-at-a-server).",
        page=True,
        usually="this computer",
    )
    asr_api_key: Secret | None = secret("The key for `asr_url`.")
    asr_names: Annotated[tuple[Name, ...], Field(max_length=50), Listed] = setting(
        (), "A list of up to 50 names that Whisper should expect and spell as given.", page=True
    )

    llm_url: Url | None = setting(
        None, "An OpenAI-compatible server for the [language model](llm.md).", page=True, usually="the embedded model"
    )
    llm_model: Text | None = setting(None, "The model at `llm_url`, or a `.gguf` file to run here.", page=True)
    llm_api_key: Secret | None = secret("The key for `llm_url`.")
    embeddings: Text | None = setting(
        None, "The model that [searches memory](memory.md) by meaning, or `off`.", page=True, usually="an English model"
    )
    embeddings_url: Url | None = setting(
        None, "An OpenAI-compatible server for `embeddings`.", page=True, usually="this computer"
    )
    embeddings_api_key: Secret | None = secret("The key for `embeddings_url`.")
    summary_model: Text | None = setting(
        None,
        "The model that [writes summaries and facts](memory.md#summaries-and-the-diary).",
        page=True,
        usually="the chat model",
    )
    summary_url: Url | None = setting(None, "The server for `summary_model`.", page=True, usually="`llm_url`")
    summary_api_key: Secret | None = secret("The key for `summary_url`.")
    backup_model: Text | None = setting(None, "The model to ask when `summary_model` fails.", page=True)
    backup_url: Url | None = setting(None, "The server for `backup_model`.", page=True, usually="`llm_url`")
    backup_api_key: Secret | None = secret("The key for `backup_url`.")
    vision_model: Text | None = setting(
        None, "The model that [looks at what you share](vision.md).", page=True, usually="the chat model"
    )
    vision_url: Url | None = setting(None, "The server for `vision_model`.", page=True, usually="`llm_url`")
    vision_api_key: Secret | None = secret("The key for `vision_url`.")

    skills: Switch = setting("on", "`off` turns off every [skill](skills.md), which leaves plain chat.", page=True)
    disabled_skills: Names = setting((), "A list of single skills to turn off.", page=True)
    llm_tools: Switch | None = setting(
        None,
        "Whether the model may [call skills as tools](skills.md#tool-calls): `on` or `off`.",
        page=True,
        usually="`on` with an `llm_url`",
    )
    web_search: Annotated[Text, AfterValidator(_search_engine)] | None = setting(
        None, "`ddgs`, or a SearXNG server's URL, for [web search](skills.md#web-search).", page=True, usually="`off`"
    )
    mcp_servers: McpServers = setting(
        {}, "[MCP servers](skills.md#mcp-tools), as tables in `config.toml` and as JSON elsewhere.", repr=False
    )
    allowed_tools: Names = setting(
        (), "A list of MCP tools that run without asking, each as `SERVER__TOOL`.", page=True
    )

    town: Switch = setting("on", "`off` stops the [town](town.md#settings).", page=True)
    town_clock: Annotated[Literal["real", "fast"], Word] = setting(
        "real", "`fast` makes a day in the town last 25 minutes.", page=True
    )
    town_model: Annotated[Literal["local", "any", "off"], Word] = setting(
        "local", "Which models the town may ask: `local`, `any` (which may cost money) or `off`.", page=True
    )
    town_calls_per_hour: int = setting(
        12, "How many questions the town may put to a model in an hour, up to 600.", page=True, ge=0, le=600
    )
    town_sharing: Switch = setting("off", "`on` lets a companion pass your news to other residents.", page=True)

    host: Text = setting(
        "127.0.0.1", "The address to listen on. Any but loopback [brings HTTPS and needs a token](access.md)."
    )
    port: int = setting(8000, "The port to listen on.", ge=1, le=65535)
    data_dir: Folder = setting(
        user_data_path("voice-agent", appauthor=False),
        "The [folder](#files) of your settings, history and voices. It cannot be set in `config.toml`.",
        usually="your system's place for data",
    )
    models_dir: Folder = setting(
        user_cache_path("voice-agent", appauthor=False) / "models",
        "The [folder](#files) of downloaded models.",
        usually="your system's cache",
    )
    database_url: Text | None = secret(
        "A [PostgreSQL database](several-servers.md) that several servers can share, "
        "as `postgresql://USER:PASSWORD@HOST/NAME`.",
        usually="SQLite, in `data_dir`",
    )
    token: Secret | None = secret(
        "The owner's token. With one, every client needs it or a [member's](access.md#members).",
        usually="made at the first start",
    )
    tls_cert: Folder | None = setting(
        None, "Your own [certificate](access.md#the-certificate) chain, as a PEM file.", usually="made when needed"
    )
    tls_key: Folder | None = setting(None, "The private key for `tls_cert`, if it is in another file.")
    public_url: Url | None = setting(
        None, "What links begin with, behind a proxy or in a container.", usually="this computer's address"
    )
    max_calls: int = setting(32, "How many calls may be open at once, up to 1,000.", ge=1, le=1000)
    ice_servers: Annotated[tuple[Annotated[str, AfterValidator(_ice_server)], ...], Listed] = setting(
        (),
        "A list of [STUN and TURN servers](access.md#how-the-sound-travels), "
        "as `stun:HOST:PORT` or `turn:USER:PASSWORD@HOST:PORT`.",
        repr=False,
    )
    ice_hosts: Annotated[tuple[Address, ...], Listed] = setting(
        (), "A list of the local addresses that calls may use.", usually="loopback and this computer's own"
    )
    turn_log: Annotated[Literal["file", "stderr", "off"], Word] = setting(
        "file", "Where the [record of each turn](server.md#the-turn-log) goes: `file`, `stderr` or `off`."
    )
    turn_log_text: Switch = setting("off", "`on` adds prompts and transcripts to those records.")

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """`Configuration` asks the other sources itself, since it must know which of them gave each value."""
        return (init_settings,)


def offered(name: str) -> Offered:
    return next(each for each in Settings.model_fields[name].metadata if isinstance(each, Offered))


def origin_of(url: str | None) -> tuple[str, str] | None:
    """A key is for one server, which is this much of a URL."""
    return (urlsplit(url).scheme, urlsplit(url).netloc.lower()) if url else None
