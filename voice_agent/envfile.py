"""Variables, from the environment and from .env. A line that is meant for us either works or is named."""

import io
import logging
import re
from collections.abc import Collection, MutableMapping
from difflib import get_close_matches
from pathlib import Path

from dotenv.parser import parse_stream
from dotenv.variables import Variable, parse_variables

from voice_agent.errors import VoiceAgentError
from voice_agent.files import read_text

log = logging.getLogger(__name__)

_PREFIX = "VOICE_AGENT_"
_VOICE_VARIABLES = [
    f"GPTSOVITS_{name}" for name in ("API_URL", "REFER_WAV_PATH", "PROMPT_TEXT", "PROMPT_LANG", "TEXT_LANG", "TEST_URL")
]
# Libraries read these from the process's own environment.
_FOR_LIBRARIES = re.compile(r"HF_\w+|(?:ALL|HTTPS?|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|FORWARDED_ALLOW_IPS", re.I)
# The file may be shared with other programs, whose lines are none of our business.
_OUR_LINE = re.compile(
    rf"^[ \t]*(?:export +|set +|\$env:)?[\"']?((?:VOICE.?AGENT|GPTSOVITS)_\w+|{_FOR_LIBRARIES.pattern})", re.I | re.M
)
_OUR_ASSIGNMENT = re.compile(rf"{_OUR_LINE.pattern}[ \t]*=", _OUR_LINE.flags)
_QUOTED = re.compile(r"""^([^=#\n]+=[ \t]*)(["'])((?:(?!\2).)*)(\2[ \t]*(?:#.*)?)$""", re.M)
_SIMILAR = 0.9  # about one slip of the finger in a name


def read_variables(environ: MutableMapping[str, str], path: Path, known: Collection[str]) -> dict[str, str]:
    """Those that have a value, in upper case. What the file holds for libraries is added to `environ`."""
    known = [*known, *_VOICE_VARIABLES]
    from_file = _read_file(path, environ, known) if path.is_file() else {}
    given = {name.upper(): value for name, value in environ.items() if value}
    for name in given:
        # No refusal, since a container's host adds variables that begin with the name of the service.
        if problem := _misspelling(name, known):
            log.warning("The variable %s", problem)
    environ.update(
        {name: value for name, value in from_file.items() if _FOR_LIBRARIES.fullmatch(name) and name not in given}
    )
    for name, value in list(environ.items()):
        if name.upper().endswith("_PROXY") and value.lower().startswith("socks://"):  # as GNOME writes it
            environ[name] = "socks5" + value[len("socks") :]
    return from_file | given


def _read_file(path: Path, environ: MutableMapping[str, str], known: Collection[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(_QUOTED.sub(_keep_backslashes, read_text(path)))):
        text = binding.original.string.lstrip()
        line = binding.original.line + binding.original.string.removesuffix(text).count("\n")
        where, name = f"{path}, line {line}:", (binding.key or "").upper()
        # The messages never quote a line, which may hold a key.
        if swallowed := _OUR_ASSIGNMENT.search(text.partition("\n")[2]):
            raise VoiceAgentError(f"{where} a quote is not closed, and takes in {swallowed[1]}.", "bad_file")
        ours = _OUR_LINE.match(text)
        if ours and name != ours[1].upper():
            raise VoiceAgentError(f"{where} write {ours[1]}=VALUE, and close any quote.", "bad_file")
        if problem := _misspelling(name, known):
            raise VoiceAgentError(f"{where} {problem}", "bad_file")
        if binding.key and binding.value is not None:
            atoms, scope = list(parse_variables(binding.value)), {**environ, **values}
            for atom in atoms:
                if ours and isinstance(atom, Variable) and atom.default is None and atom.name not in scope:
                    raise VoiceAgentError(f"{where} {name} uses ${{{atom.name}}}, which is not set.", "bad_file")
            values[binding.key] = "".join(atom.resolve(scope) for atom in atoms)
    return {name.upper(): value for name, value in values.items() if value}


def _keep_backslashes(line: re.Match[str]) -> str:
    """A value with a backslash that is not doubled, such as a Windows path, means just what it says."""
    start, quote, value, end = line.groups()
    if "\\" not in value.replace("\\\\", ""):
        return line[0]
    return start + quote + value.replace("\\", "\\\\") + end


def _misspelling(name: str, known: Collection[str]) -> str | None:
    if name in known or not name.startswith(("V", "G")):
        return None
    ours = name.startswith(_PREFIX)
    if meant := get_close_matches(name, known, 1, _SIMILAR - 0.05 * ours):
        return f"{name} is not a setting. Did you mean {meant[0]}?"
    return f"{name} is not a setting. docs/settings.md lists them." if ours else None
