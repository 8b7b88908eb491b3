"""The skills, and the log of what they have done."""

from functools import partial
from importlib.util import find_spec
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.schema import ApiModel, IsoTime
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.settings import Name
from voice_agent.skills import Skill, SkillError
from voice_agent.skills.mcp_tools import McpTool
from voice_agent.skills.runner import within_limits
from voice_agent.skills.toolbox import SkillsConfig
from voice_agent.storage.skills import Outcome, Run

router = APIRouter()


class McpToolInfo(ApiModel):
    server: str
    tool: str
    allowed: bool = Field(description="It is in the `allowed_tools` setting.")


class SkillInfo(ApiModel):
    name: str
    description: str
    enabled: bool
    owner_only: bool
    mcp: McpToolInfo | None = Field(description="Null unless it is a tool of an MCP server.")


class McpServerInfo(ApiModel):
    name: str
    state: Literal["ready", "starting", "failed", "stopped"]


class SkillList(ApiModel):
    enabled: bool = Field(description="False if skills are switched off altogether.")
    skills: list[SkillInfo]
    servers: list[McpServerInfo]
    problems: list[str] = Field(description="Why a skill's file or an MCP server could not be used.")
    folder: str = Field(description="Where the user's own skills go.")
    ddgs_installed: bool = Field(description="Whether the `search` extra is installed.")


class SkillLogEntry(ApiModel):
    id: str
    time: IsoTime
    user: str
    persona: str
    skill: str
    key: str = Field(description="The idempotency key, by which a request is carried out only once.")
    outcome: Outcome
    arguments: dict[str, Any] | None = Field(description="Null once the request has been forgotten.")
    result: str | None = Field(description="Null once the request has been forgotten.")
    undoable: bool


class SkillLogPage(ApiModel):
    entries: list[SkillLogEntry] = Field(description="Newest first.")
    more: bool


class UndoResult(ApiModel):
    result: str = Field(description="What the skill says of it.")
    entry: SkillLogEntry


@router.get("/skills")
async def list_skills(app: TheApp) -> SkillList:
    await app.skills.prepare()
    config, outside = app.skills.config(), app.skills.outside
    assert outside
    return SkillList(
        enabled=config.enabled,
        skills=[_skill_info(skill, config) for skill in app.skills.installed()],
        servers=[McpServerInfo.model_validate(server) for server in outside.servers],
        problems=outside.problems,
        folder=str(outside.folder),
        ddgs_installed=find_spec("ddgs") is not None,
    )


@router.get("/skills/log")
@for_members
async def read_log(
    app: TheApp, user: TheUser, limit: Annotated[int, Query(ge=1, le=1000)] = 50, before: Name | None = None
) -> SkillLogPage:
    runs = await app.skills.runner.runs(user, limit + 1, before)
    return SkillLogPage(entries=[await _log_entry(app, run) for run in runs[:limit]], more=len(runs) > limit)


@router.post("/skills/log/{id}/undo")
@for_members
async def undo(id: str, app: TheApp, user: TheUser) -> UndoResult:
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
    return UndoResult(result=answer.line, entry=await _log_entry(app, (await toolbox.runner.runs(user, 1, id=id))[0]))


def _skill_info(skill: Skill, config: SkillsConfig) -> SkillInfo:
    mcp = None
    if isinstance(skill, McpTool):
        mcp = McpToolInfo(server=skill.server.name, tool=skill.tool, allowed=skill.name in config.allowed_tools)
    enabled = skill.name not in config.disabled
    return SkillInfo(
        name=skill.name, description=skill.description, enabled=enabled, owner_only=skill.owner_only, mcp=mcp
    )


async def _can_undo(app: App, run: Run) -> bool:
    if not (run.undoable and run.details and run.details.undo is not None and (skill := app.skills.get(run.skill))):
        return run.undoable
    request = app.skills.request("", run.user_id, app.profile(run.user_id).persona, app.now(), run.details.language)
    try:
        return await within_limits(skill, request, partial(skill.can_undo, request, run.details.undo))
    except SkillError:
        return True  # trying it will say what is wrong


async def _log_entry(app: App, run: Run) -> SkillLogEntry:
    details = run.details
    return SkillLogEntry(
        id=run.id,
        time=run.time,
        user=run.user_id,
        persona=run.persona_id,
        skill=run.skill,
        key=run.key,
        outcome=run.outcome,
        arguments=dict(details.arguments) if details else None,
        result=(details.line or "\n".join(details.notes)) if details else None,
        undoable=await _can_undo(app, run),
    )
