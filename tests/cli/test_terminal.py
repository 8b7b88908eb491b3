import asyncio
import sys

from tests.fakes.llm_server import FakeLlm
from tests.process import environment
from tests.wiring import open_app


async def test_a_terminal_chat_shares_its_state_with_a_running_app(tmp_path):
    async with FakeLlm(["你好\x1b[2J呀。"]) as llm, open_app(tmp_path, persona="tuanzi") as app:
        before = await app.life.status("local", app.profile().persona)
        flags = ["--persona", "tuanzi", "--llm-url", llm.url, "--data-dir", str(tmp_path)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        chat = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "voice_agent", "chat", *flags, env=environment(), cwd=tmp_path, **pipes
        )
        typed = "你好\r\n\n/FEED\n/state\n/dance\n/help\n/quit\nnever sent\n"
        out, err = (stream.decode() for stream in await chat.communicate(typed.encode()))
        assert (chat.returncode, err.strip()) == (0, "There is no command /dance. /help lists them.")
        assert out.splitlines()[0] == "团子: 你好[2J呀。"
        assert "hunger: " in out
        assert "/quit" in out
        assert len(llm.requests) == 1
        assert (await app.life.status("local", app.profile().persona)).vitals.hunger < before.vitals.hunger
        assert len(await (await app.conversation()).log.latest(9)) == 4
