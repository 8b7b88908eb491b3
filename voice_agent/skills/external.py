"""The skills that come from outside the program: users' files, packages and MCP servers."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from voice_agent.errors import VoiceAgentError
from voice_agent.settings import McpServerSettings
from voice_agent.skills.api import Skill
from voice_agent.skills.loading import load_skills
from voice_agent.skills.mcp_server import McpServer
from voice_agent.skills.mcp_tools import McpTool
from voice_agent.skills.runner import Runner

if TYPE_CHECKING:
    from mcp.types import Tool

# Built-in skills that are newer than the skill API, so that a user's own may already have had the name.
_GIVE_WAY = ("forget", "lists", "nickname", "quiet", "repeat", "speech_rate", "volume")


class SkillRegistry(Protocol):
    """The toolbox, as far as installing goes."""

    runner: Runner

    def add(self, *skills: Skill) -> None: ...

    def remove(self, names: Iterable[str]) -> None: ...

    def get(self, name: str) -> Skill | None: ...

    def installed(self) -> list[Skill]: ...


class ExternalSkills:
    def __init__(
        self,
        toolbox: SkillRegistry,
        data_dir: Path,
        servers: Mapping[str, McpServerSettings],
        allowed_tools: Callable[[], Collection[str]],
    ) -> None:
        self._allowed_tools = allowed_tools
        self.folder = data_dir / "skills"
        self.servers = [McpServer(name, each, data_dir / "logs", self._install) for name, each in servers.items()]
        self._toolbox = toolbox
        self._broken: list[str] = []
        self._loading: asyncio.Task[None] | None = None
        self._listed: dict[str, Sequence[Tool]] = {}

    @property
    def problems(self) -> list[str]:
        return [*self._broken, *(server.problem for server in self.servers if server.problem)]

    async def prepare(self, enabled: bool) -> None:
        """Load the files, once. The servers start in the background, and stop when skills are switched off."""
        for server in self.servers:
            server.start() if enabled else server.stop()
        if enabled:
            self._loading = self._loading or self._toolbox.runner.spawn(self._load())
            await asyncio.shield(self._loading)

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self.servers))

    async def _load(self) -> None:
        skills, self._broken = await asyncio.to_thread(load_skills, self.folder)
        for source, skill in skills:
            if (
                skill.name in _GIVE_WAY
                and (ours := self._toolbox.get(skill.name))
                and all(ours is not each for _, each in skills)
            ):
                self._toolbox.remove([skill.name])
            try:
                self._toolbox.add(skill)
            except VoiceAgentError as error:
                self._broken.append(f"The skill in {source} cannot be used. {error}")

    def _install(self, server: McpServer, tools: Sequence["Tool"]) -> None:
        if self._listed.get(server.name) == tools:
            return
        self._listed[server.name], toolbox = tools, self._toolbox
        toolbox.remove(
            [each.name for each in toolbox.installed() if isinstance(each, McpTool) and each.server is server]
        )
        for tool in tools:
            skill = McpTool(server, tool, self._allowed_tools)
            stem, number = skill.name[:60], 1
            while toolbox.get(skill.name):  # names in other scripts all come out alike
                number += 1
                skill.name = f"{stem}{number}"
            toolbox.add(skill)
