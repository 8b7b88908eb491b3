"""A real MCP server, which speaks over stdio when it is run."""

import os
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("notes", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def take_note(text: str) -> str:
    """Writes a note down."""
    if text == "nothing":
        raise ToolError("A note needs words")
    Path(os.environ["NOTES"]).write_text(text, "utf-8")
    return f"Saved by {os.getpid()}"


@server.tool()
def fall_over() -> str:
    os._exit(1)


if __name__ == "__main__":
    server.run()
