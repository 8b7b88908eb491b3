"""`voice-agent doctor`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from voice_agent.cli.common import FLAGS, AsJson, print_json, run, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App
    from voice_agent.cli.checks import Finding


@with_flags(*FLAGS)
def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Try every part, and say what is wrong."""
    from voice_agent.cli.checks import examine

    async def work(app: "App") -> list["Finding"]:
        findings = []
        async for finding in examine(app):
            findings.append(finding)
            if not as_json:
                print(f"{finding.status:5} {finding.part}: {finding.detail}", flush=True)
        return findings

    findings = run(context, work)
    if as_json:
        print_json([asdict(finding) for finding in findings])
    if failed := [finding.part for finding in findings if finding.status == "fail"]:
        raise VoiceAgentError(f"Not working: {', '.join(failed)}.")
