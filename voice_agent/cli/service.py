"""`voice-agent service`."""

import os
import sys
from pathlib import Path

import typer

from voice_agent.cli.common import FLAGS, flag_of, tell, with_flags
from voice_agent.errors import VoiceAgentError

_UNIT = """\
[Unit]
Description=voice-agent

[Service]
WorkingDirectory={folder}
{environment}ExecStart={command}
Restart=on-failure
RestartSec=5
# The server stops its own children, once it has saved what was said.
KillMode=mixed

[Install]
WantedBy=default.target
"""
# Besides the settings. A service gets none of the shell's variables.
_CARRIED = ("GPTSOVITS_", "HF_ENDPOINT", "HF_HUB_OFFLINE", "SSL_CERT_", "FORWARDED_ALLOW_IPS")


@with_flags(*FLAGS)
def service(context: typer.Context) -> None:
    """Print a systemd user unit that runs the server with these flags."""
    from voice_agent.configuration import Configuration

    environ = dict(os.environ)
    configuration = Configuration(context.obj, dict(environ))
    fields = type(configuration.settings).model_fields
    # Every account can read a command line, and a unit is usually open to them too.
    for name in context.obj:
        if not fields[name].repr:
            raise VoiceAgentError(f"{flag_of(name)} may hold a secret. Set {name} in {configuration.path}.", "invalid")
    variables = {}
    for name, value in environ.items():
        field = (
            fields.get(name.lower().removeprefix("voice_agent_")) if name.upper().startswith("VOICE_AGENT_") else None
        )
        proxy = name.upper().endswith("_PROXY")
        if (field and not field.repr) or ((proxy or name.startswith(_CARRIED)) and "@" in value and "://" in value):
            tell(f"{name} may hold a secret, and was left out. Put it in {Path('.env').absolute()}.")
        elif field or proxy or name.startswith(_CARRIED):
            variables[name] = value
    # By their full paths, since the service may not have this shell's XDG variables.
    flags = context.obj | {name: getattr(configuration.settings, name) for name in ("data_dir", "models_dir")}
    arguments = ["-P", "-m", "voice_agent", "serve", "--no-browser"]
    arguments += [f"{flag_of(name)}={value}" for name, value in flags.items()]
    variables["PATH"] = environ.get("PATH", os.defpath)  # for the commands of MCP servers
    unit = _UNIT.format(
        folder=str(Path.cwd()).replace("%", "%%"),
        environment="".join(f"Environment={_quoted(f'{name}={value}')}\n" for name, value in variables.items()),
        command=" ".join([_quoted(sys.executable), *(_quoted(each).replace("$", "$$") for each in arguments)]),
    )
    print(unit, end="")
    tell("Save it as ~/.config/systemd/user/voice-agent.service, and run: systemctl --user enable --now voice-agent")


def _quoted(word: str) -> str:
    """As systemd.syntax(7) reads it."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"' if set(word) & set(" \t\n\\\"';") else escaped
