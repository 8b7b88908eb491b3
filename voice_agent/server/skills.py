"""The skills, and the log of what they have done."""

from importlib.util import find_spec
from typing import Annotated, Any

from fastapi import APIRouter, Query

from voice_agent.errors import VoiceAgentError
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.settings import Name
from voice_agent.skills import Skill, SkillError
from voice_agent.skills.mcp_tools import McpTool
from voice_agent.skills.toolbox import SkillsConfig
from voice_agent.storage.skills import Run

router = APIRouter()


@router.get("/skills")
async def list_skills(app: TheApp) -> dict[str, Any]:
    await app.skills.prepare()
    config, outside = app.skills.config(), app.skills.outside
    assert outside
    return {
        "enabled": config.enabled,
        "skills": [_skill_json(skill, config) for skill in app.skills.installed()],
        "servers": [{"name": server.name, "state": server.state} for server in outside.servers],
        "problems": outside.problems,
        "folder": str(outside.folder),
        "ddgs_installed": find_spec("ddgs") is not None,
    }


@router.get("/skills/log")
@for_members
async def read_log(
    app: TheApp, user: TheUser, limit: Annotated[int, Query(ge=1, le=1000)] = 50, before: Name | None = None
) -> dict[str, Any]:
    runs = await app.skills.runner.runs(user, limit + 1, before)
    return {"entries": list(map(_run_json, runs[:limit])), "more": len(runs) > limit}


@router.post("/skills/log/{id}/undo")
@for_members
async def undo(id: str, app: TheApp, user: TheUser) -> dict[str, Any]:
    toolbox = app.skills
    await toolbox.prepare()
    runs = await toolbox.runner.runs(user, 1, id=id)
    if not runs:
        raise VoiceAgentError("There is no such entry in the log.", "not_found")
    run, profile = runs[0], app.profile(user)
    request = toolbox.request("", user, profile.persona, app.now(), run.details.language if run.details else "en")
    try:
        answer = await toolbox.runner.undo(run, toolbox.get(run.skill), request)
    except SkillError as error:
        raise VoiceAgentError(str(error), "conflict") from error
    return {"result": answer.line, "entry": _run_json((await toolbox.runner.runs(user, 1, id=id))[0])}


def _skill_json(skill: Skill, config: SkillsConfig) -> dict[str, Any]:
    tool = skill if isinstance(skill, McpTool) else None
    return {
        "name": skill.name,
        "description": skill.description,
        "enabled": skill.name not in config.disabled,
        "owner_only": skill.owner_only,
        "mcp": tool and {"server": tool.server.name, "tool": tool.tool, "allowed": tool.name in config.allowed_tools},
    }


def _run_json(run: Run) -> dict[str, Any]:
    said = run.details
    return {
        "id": run.id,
        "time": run.time.isoformat(),
        "user": run.user_id,
        "persona": run.persona_id,
        "skill": run.skill,
        "key": run.key,
        "outcome": run.outcome,
        "arguments": said and said.arguments,
        "result": said and (said.line or "\n".join(said.notes)),
        "undoable": run.undoable,
    }
