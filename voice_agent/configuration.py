"""Where settings come from: flags, then variables, then .env, then config.toml, which the page saves to."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource

from voice_agent.data_dir import make_private
from voice_agent.envfile import read_variables
from voice_agent.errors import VoiceAgentError
from voice_agent.files import read_text, write_atomically
from voice_agent.settings import URL_OF_KEY, Settings, origin_of
from voice_agent.tomlfile import first_problem, read_toml

FORMAT_VERSION = 1
# A flag or variable for one of these says only how to start: the page may still choose another.
_STARTING_CHOICES = {"persona", "voice"}


class Configuration:
    def __init__(
        self, flags: Mapping[str, Any], environ: MutableMapping[str, str], dotenv: Path = Path(".env")
    ) -> None:
        variables = EnvSettingsSource(Settings)
        known = [variables.env_prefix + name.upper() for name in Settings.model_fields]
        # Voices read their own variables from this too.
        self.environ = read_variables(environ, dotenv, known)
        variables.env_vars = {name.lower(): value for name, value in self.environ.items()}
        given = {name: value for name, value in flags.items() if value is not None}
        self._fixed = variables() | given
        self._sources = {
            name: "--" + name.replace("_", "-") if name in given else variables.env_prefix + name.upper()
            for name in self._fixed
        }
        self.path = Path(self._fixed.get("data_dir") or Settings().data_dir).expanduser() / "config.toml"
        self.settings = self._combine(self._saved())
        make_private(self.settings.data_dir)

    @property
    def locked(self) -> list[str]:
        """The settings that the page cannot change."""
        return [name for name in self._fixed if name not in _STARTING_CHOICES]

    def is_given(self, name: str) -> bool:
        """Whether a flag or a variable sets it."""
        return name in self._fixed

    def propose(self, changes: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
        """The settings as they would be, and the changes to `save` for that. None restores a default."""
        for name in changes.keys() & self.locked:
            if changes[name] != self.settings.model_dump(mode="json")[name] or name in URL_OF_KEY:
                raise VoiceAgentError(f"{name} is fixed by {self._sources[name]}. Start without that.", "conflict")
        changes = {name: value for name, value in changes.items() if name not in self.locked}
        for key, url in URL_OF_KEY.items():
            if changes.get(key) and url in self._fixed:
                changes[url] = getattr(self.settings, url)  # a key is saved only beside the URL that it is for
        proposed = self._combine(self._saved() | changes, changes)
        for key, url in URL_OF_KEY.items():
            if origin_of(getattr(proposed, url)) != origin_of(getattr(self.settings, url)):
                changes.setdefault(key, None)
        return self._combine(self._saved() | changes, changes), changes

    def save(self, changes: Mapping[str, Any]) -> None:
        """Write these keys, and leave the file's other keys and comments as they are."""
        settings = self._combine(self._saved() | dict(changes), changes)
        clean = settings.model_dump(mode="json")
        document = tomlkit.parse(read_text(self.path)) if self.path.exists() else tomlkit.document()
        for key in list(document):
            if key.lower() in {*changes, "version"} and (key != key.lower() or _unset(changes.get(key, 1))):
                del document[key]
        document.update({"version": FORMAT_VERSION} | {k: clean[k] for k, v in changes.items() if not _unset(v)})
        write_private(self.path, document.as_string().encode())
        self.settings, self._fixed = settings, self._still_fixed(changes)

    def _saved(self) -> dict[str, Any]:
        values = read_toml(self.path, FORMAT_VERSION) if self.path.exists() else {}
        if "data_dir" in values:
            raise VoiceAgentError(f"{self.path}: data_dir can only be a flag or a variable.", "bad_file")
        return values

    def _combine(self, saved: Mapping[str, Any], changes: Mapping[str, Any] = {}) -> Settings:
        settings = self._validate({**saved, **self._still_fixed(changes)}, changes)
        for key, url in URL_OF_KEY.items():
            if url in self._fixed and saved.get(url) and key not in self._fixed and key not in changes:
                # A key that was saved beside one URL must not go to another that a flag names.
                beside = getattr(self._validate({url: saved[url]}, {url: None}), url)
                if origin_of(beside) != origin_of(getattr(settings, url)):
                    settings = settings.model_copy(update={key: None})
        return settings

    def _still_fixed(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in self._fixed.items() if name not in _STARTING_CHOICES & changes.keys()}

    def _validate(self, values: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
        try:
            return Settings(**{name: value for name, value in values.items() if not _unset(value)})
        except ValidationError as error:
            field, reason = first_problem(error)
            name = field.partition(".")[0]
            source = name if name in changes else self._sources.get(name, f"{self.path}: {name}")
            raise VoiceAgentError(f"{source}: {reason}.", "invalid") from error


def write_private(path: Path, data: bytes) -> None:
    """For a file that may hold a key or a token."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(path, data, private=True)
    except OSError as error:
        raise VoiceAgentError(f"Cannot write {path}: {error.strerror}.", "storage") from error


def _unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
