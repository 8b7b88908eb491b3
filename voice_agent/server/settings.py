"""The settings that the page may change."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field, create_model

from voice_agent.app import App
from voice_agent.dialogue.events import Notice
from voice_agent.errors import VoiceAgentError
from voice_agent.llm import LanguageModel, LlmCheck, LlmConfig, ModelList, check_llm, list_models
from voice_agent.schema import ApiModel
from voice_agent.server.context import ReadyApp, TheApp, TheConnections
from voice_agent.server.relay import bring_calls_in_line
from voice_agent.settings import URL_OF_KEY, Secret, Settings, Text, Url, offered, origin_of

router = APIRouter()

_SHOWN = {name: field for name, field in Settings.model_fields.items() if offered(name).on_page}
_CHANGEABLE = _SHOWN.keys() | URL_OF_KEY.keys()


def _model(name: str, fields: dict[str, Any]) -> Any:
    return create_model(name, __base__=ApiModel, **fields)


SettingValues = _model(
    "SettingValues", {name: (field.annotation, Field(description=field.description)) for name, field in _SHOWN.items()}
)
# A key is never sent back.
_KeysSet = _model("KeysSet", {f"{key}_set": bool for key in URL_OF_KEY})


class AsrModelChoice(ApiModel):
    name: str
    size: int
    installed: bool


class SettingsView(_KeysSet):  # type: ignore[misc, valid-type]
    values: SettingValues  # type: ignore[valid-type]
    locked: list[str] = Field(description="The settings that a flag or a variable fixes.")
    timezone_in_use: str = Field(description="The `timezone` setting, or else this computer's zone.")
    asr_models: list[AsrModelChoice]
    notices: list[Notice]


class LlmTrial(BaseModel):
    llm_url: Url | None = None
    llm_model: Text | None = None
    llm_api_key: Secret | None = None


@router.get("/settings", response_model=SettingsView)
async def get_settings(app: TheApp) -> dict[str, Any]:
    return _describe(app)


@router.patch("/settings", response_model=SettingsView)
async def change_settings(changes: dict[str, Any], app: ReadyApp, connections: TheConnections) -> dict[str, Any]:
    if others := sorted(changes.keys() - _CHANGEABLE):
        raise VoiceAgentError(f"{others[0][:80]!r} is not a setting that can be changed here.", "invalid")
    await app.change_settings(changes)
    await bring_calls_in_line(app, connections, changes)
    return _describe(app)


@router.post("/settings/test-llm")
async def test_llm(trial: LlmTrial, app: TheApp) -> LlmCheck:
    if trial.llm_url is None:
        return await _test_embedded(app, LlmConfig(None, trial.llm_model or None))
    return await check_llm(_outside(trial, app))


@router.post("/settings/llm-models")
async def llm_models(trial: LlmTrial, app: TheApp) -> ModelList:
    """The chat models at `llm_url`. It fails if no server answers there or the key is refused, and costs no reply."""
    return await list_models(_outside(trial, app)) if trial.llm_url else ModelList([], [])


def _outside(trial: LlmTrial, app: App) -> LlmConfig:
    """The saved key is used only for the server that it was saved for."""
    key = trial.llm_api_key
    if "llm_api_key" not in trial.model_fields_set and origin_of(trial.llm_url) == origin_of(app.settings.llm_url):
        key = app.settings.llm_api_key
    return LlmConfig(trial.llm_url, trial.llm_model or None, key)


async def _test_embedded(app: App, config: LlmConfig) -> LlmCheck:
    in_use = (config.url, config.model) == (app.settings.llm_url, app.settings.llm_model)
    llm = app.llm if in_use else LanguageModel(config, app.store)
    try:
        milliseconds = round(1000 * await llm.time_to_first_word())
        return LlmCheck(llm.description, [], milliseconds)
    finally:
        if not in_use:
            await llm.close()


def _describe(app: App) -> dict[str, Any]:
    return {
        "values": app.settings.model_dump(mode="json", include=set(_SHOWN)),
        **{f"{key}_set": getattr(app.settings, key) is not None for key in URL_OF_KEY},
        "locked": [name for name in app.configuration.locked if name in _CHANGEABLE],
        "timezone_in_use": str(app.timezone or app.now().tzname()),
        "asr_models": [
            {"name": model.name, "size": model.size, "installed": app.store.installed(model.name)}
            for model in app.store.catalog()
            if model.kind == "asr"
        ],
        "notices": [asdict(notice) for notice in app.notices],
    }
