"""The request fields that one server and model accept: guessed from who they are, corrected by what they reject."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from voice_agent.llm.errors import Complaint

Vendor = Literal["openai", "deepseek", "ollama", "lmstudio", "llamacpp", "other"]

NO_THINKING: dict[Vendor, dict[str, Any]] = {
    "openai": {"reasoning_effort": "none"},
    "deepseek": {"thinking": {"type": "disabled"}},
    "ollama": {"reasoning_effort": "none"},
}
NO_THINKING_ELSEWHERE = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
COUNTING = {"stream_options": {"include_usage": True}}
# Ollama takes an absent temperature as 1.0, at which small models ramble.
TEMPERATURE = 0.7
# Added to the limit for a model that thinks regardless, since thoughts spend it.
THINKING_TOKENS = 2048
# Families whose templates open the think block.
PREOPENING = re.compile(r"\b(r1|qwq|thinking)\b", re.IGNORECASE)
_REFUSALS = (400, 404, 422, 500, 501)
_ABOUT_SCHEMA = re.compile(r"response.format|schema|grammar|structured", re.IGNORECASE)
# They would push a model off the quotes and words that an answer in JSON has to repeat.
_PENALTY = re.compile(r"penalty|^dry_|^repeat_")
_ABOUT_TOOLS = re.compile(r"tool|function|jinja", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    vendor: Vendor = "other"
    options: dict[str, Any] = field(default_factory=dict)
    limit_name: str = "max_tokens"
    limit_renamed: bool = False
    thinks: bool = False
    preopened: bool = False
    takes_tools: bool = True
    takes_schema: bool = True

    @classmethod
    def guess(cls, vendor: Vendor, model: str) -> "Dialect":
        options = {**NO_THINKING.get(vendor, NO_THINKING_ELSEWHERE), "temperature": TEMPERATURE, **COUNTING}
        if "gpt-oss" in model.lower():  # it ignores "none", and then thinks at length
            options["reasoning_effort"] = "low"
        return cls(
            vendor,
            options,
            "max_completion_tokens" if vendor == "openai" else "max_tokens",
            preopened=bool(PREOPENING.search(model)),
        )

    def fields(self, max_tokens: int, schema: Mapping[str, Any] | None = None) -> dict[str, Any]:
        fields = {**self.options, self.limit_name: max_tokens + (THINKING_TOKENS if self.thinks else 0)}
        if schema is None:
            return fields
        fields = {
            name: 0 if name == "temperature" else value for name, value in fields.items() if not _PENALTY.search(name)
        }
        if self.takes_schema:
            fields["response_format"] = {"type": "json_schema", "json_schema": {"name": "arguments", "schema": schema}}
        return fields

    def corrected(self, complaint: Complaint) -> "Dialect | None":
        """A dialect that the server may accept instead. Each step gives something up, so the steps run out."""
        if complaint.status not in (400, 422):
            return None
        for text in (complaint.param, complaint.message):
            for name in self.options:
                if re.search(rf"\b{name}\b", text):
                    return replace(self, options=self._without(name, complaint.message))
            if self.limit_name in text and not self.limit_renamed:
                other = "max_completion_tokens" if self.limit_name == "max_tokens" else "max_tokens"
                return replace(self, limit_name=other, limit_renamed=True)
        return replace(self, options={}) if self.options else None

    def without_tools(self, complaint: Complaint) -> "Dialect | None":
        """For a request that had tools, if they are named as the trouble or nothing else is left to give up."""
        return replace(self, takes_tools=False) if self._blames(complaint, _ABOUT_TOOLS) else None

    def without_schema(self, complaint: Complaint) -> "Dialect | None":
        """Likewise for a request that had a schema."""
        return (
            replace(self, takes_schema=False) if self.takes_schema and self._blames(complaint, _ABOUT_SCHEMA) else None
        )

    def _blames(self, complaint: Complaint, subject: re.Pattern[str]) -> bool:
        if subject.search(f"{complaint.param} {complaint.message}") and complaint.status in _REFUSALS:
            return True
        return complaint.status in (400, 422) and not self.corrected(complaint)

    def _without(self, name: str, message: str) -> dict[str, Any]:
        options = {key: value for key, value in self.options.items() if key != name}
        if name == "reasoning_effort" and self.options[name] == "none":
            # A model that must think lists the efforts it has, and its default is not the least.
            for effort in ("minimal", "low"):
                if re.search(rf"\b{effort}\b", message):
                    return {**options, name: effort}
        return options
