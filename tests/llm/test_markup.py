"""Thoughts and tool calls that arrive as a reply's text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.llm.asking import cuts, pieces, quick, reply, split, talking
from voice_agent.llm import ChatMessage, Tool, ToolCall
from voice_agent.llm.markup import MarkupFilter
from voice_agent.llm.tools import read_calls

TIMER = Tool("timer", "Sets one.", {"properties": {"name": {"type": "string"}, "minutes": {"type": "integer"}}})
TOOLS = (TIMER, Tool("clock", "Tells the time.", {}))
OFFERING = [ChatMessage("system", "Be kind.", TOOLS), ChatMessage("user", "Hello")]
# The label is another tool's name, under the key that usually names the tool.
ARGUMENTS = '{"name": "clock", "minutes": 5}'
JSON = f'{{"name": "timer", "arguments": {ARGUMENTS}}}'
PYTHON = "timer(name='clock', minutes=5)"
XML = '<invoke name="timer"><parameter name="name">clock</parameter><parameter name="minutes">5</parameter></invoke>'
prose = st.lists(st.sampled_from(["a", " ", "<", "<thin", "</", ">", "好", "\n"]), max_size=6).map("".join)


def filtered(chunks, preopened=False):
    markup = MarkupFilter(preopened, [tool.name for tool in TOOLS])
    return "".join(map(markup.feed, chunks)) + markup.flush(), markup.calls


def at_every_split(text):
    """What is said and what is called, which must not depend on the chunks."""
    said, calls = filtered([text])
    for chunks in [list(text), *([text[:at], text[at:]] for at in range(len(text)))]:
        assert filtered(chunks) == (said, calls), chunks
    return said, [call for each in calls for call in read_calls(each, TOOLS)]


@quick
@given(prose, prose, prose, cuts)
def test_thoughts_go_however_they_are_split(before, thought, after, places):
    assert filtered(split(f"{before}<think>{thought}</think>{after}", places))[0] == (before + after).lstrip()
    assert filtered(split(f"{before}<think>{thought}", places))[0] == before.lstrip()
    assert filtered(split(f"{thought}</think>{after}", places), preopened=True)[0] == after.lstrip()


@pytest.mark.parametrize(
    "written",
    [
        "<thought>Hmm.</thought>Fine.",
        "\n<Thinking>Hmm <reflection>no</reflection> hmm.</Thinking>\n\n<answer>Fine.</answer>",
        "<reasoning>Hmm.</reasoning>Fine.",
        "<seed:think>Hmm.</seed:think>Fine.",
        "[THINK]Hmm.[/THINK]Fine.",
        "◁think▷Hmm.◁/think▷Fine.",
        "<|channel>thought\nHmm.<channel|>Fine.<turn|>",
        "<unused94>thought\nHmm.<unused95>Fine.",
        "<|begin_of_thought|>Hmm.<|end_of_thought|><|begin_of_solution|>Fine.<|end_of_solution|>",
        "<|START_THINKING|>Hmm.<|END_THINKING|><|START_RESPONSE|>Fine.<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Hmm.<|end|><|start|>assistant<|channel|>final<|message|>Fine.<|return|>",
        "<|channel|>final<|message|>Fine.",
        "analysisHmm.assistantfinalFine.",
        "```thinking\nHmm.\n```\nFine.",
        "thought\nFine.",
        "thoughtFine.",
        "thought [] Fine.",
        "thought\nHmm.\n\nMore.<channel|>Fine.",
        "thought\nHmm.\n\nFine.",
        "thought\nThe user is asking after me.\nFine.",
        "Thinking Process:\n1. Hmm.\n</think>\nFine.",
        f"<think>Or <tool_call>{JSON}</tool_call>?</think>Fine.",
    ],
)
def test_every_family_of_thoughts(written):
    assert at_every_split(written) == ("Fine.", [])


@pytest.mark.parametrize(
    "written",
    [
        f"<tool_call>\n{JSON}\n</tool_call>",
        f"<tool_call>{JSON}",
        f"<tool_calls>[{JSON}]</tool_calls>",
        f"<TOOLCALL>[{JSON}]</TOOLCALL>",
        "<tool_call><function=timer><parameter=name>\nclock\n</parameter><parameter=minutes>\n5\n</parameter></function>"
        "</tool_call>",
        "<tool_call>timer\n<arg_key>name</arg_key><arg_value>clock</arg_value>\n<arg_key>minutes</arg_key>\n"
        "<arg_value>5</arg_value></tool_call>",
        f"<minimax:tool_call>{XML}</minimax:tool_call>",
        XML,
        f"<function_calls>{XML}</function_calls>".replace("<", "<｜DSML｜").replace("<｜DSML｜/", "</｜DSML｜"),
        f"<function=timer>{ARGUMENTS}</function>",
        f"<|python_tag|>{JSON.replace('arguments', 'parameters')}<|eom_id|>",
        JSON,
        f'[{{"type": "function", "function": {JSON}}}]',
        f"```json\n{JSON}\n```",
        f"[{PYTHON}]",
        f"```tool_code\nprint(default_api.{PYTHON})\n```",
        f"<|tool_call_start|>[{PYTHON}]<|tool_call_end|>",
        f"[TOOL_CALLS] [{JSON}]",
        f"[TOOL_CALLS]timer[ARGS]{ARGUMENTS}",
        f"[TOOL_REQUEST]{JSON}[END_TOOL_REQUEST]",
        f"<|tool_call|>[{JSON}]",
        f"<|START_ACTION|>[{JSON.replace('name', 'tool_name', 1)}]<|END_ACTION|>",
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>timer\n```json\n{ARGUMENTS}\n```"
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        f"<|tool_calls_section_begin|><|tool_call_begin|>functions.timer:0<|tool_call_argument_begin|>{ARGUMENTS}"
        "<|tool_call_end|><|tool_calls_section_end|>",
        '<|tool_call>call:timer{name:<|"|>clock<|"|>,minutes:5}<tool_call|>',
        "<start_function_call>call:timer{name:<escape>clock<escape>,minutes:5}<end_function_call>",
        f"<|channel|>commentary to=functions.timer <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    ],
)
def test_every_family_of_calls(written):
    call = ToolCall("timer", {"name": "clock", "minutes": 5})
    assert at_every_split(f"Right. {written}") == ("Right. ", [call])
    assert at_every_split(written.replace("timer", "unknown")) == ("", [])


@pytest.mark.parametrize(
    ("written", "calls"),
    [
        ("timer(minutes=5)", [ToolCall("timer", {"minutes": 5})]),
        ('functools[{"name": "clock", "arguments": "{}"}]', [ToolCall("clock", {})]),
        ("[clock(), timer(loud=true)]", [ToolCall("clock", {}), ToolCall("timer", {"loud": True})]),
        ('{"name": "timer", "arguments": {"minu', [ToolCall("timer", None)]),
        ("[timer(minutes=__import__('os'))]", [ToolCall("timer", None)]),
    ],
)
def test_calls_with_no_marker_or_cut_short(written, calls):
    assert at_every_split(written) == ("", calls)


@pytest.mark.parametrize(
    "text",
    [
        "thought you'd never ask <3",
        "Thoughtful of you. The timer(s) ran out.",
        "[thinking] If a<b and b>c, see [NASA] or <b>this</b> [laughs(softly)].",
        'Write {"name": "Ann", "age": 3} or {braces}, and `x`.',
        "```python\nprint(1)\n```\nLike so. ```",
        'It ends {"oddly',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert at_every_split(text) == (text, [])


def test_only_a_possible_marker_is_held_back():
    markup = MarkupFilter(tools=["timer"])
    assert [markup.feed(text) for text in ["I <3 it", " <t", "op>"]] == ["I <3 it", " ", "<top>"]
    for first in ["The", "That", "Think so", "I", "Here", "Time", "你", "[happy] Oh", '"No', "*"]:
        assert MarkupFilter(tools=["timer"]).feed(first) == first


async def test_a_written_call_is_made_only_if_calls_are_allowed():
    async with talking(f"<tool_call>{JSON}</tool_call>", f"<tool_call>{JSON}</tool_call>", "Done.") as (llm, model):
        calls = []
        assert await pieces(model, OFFERING, calls=calls) == []
        assert calls == [ToolCall("timer", {"name": "clock", "minutes": 5})]
        assert await reply(model, OFFERING) == "Done."
        assert ["tools" in request for request in llm.requests] == [True, True, False]
        assert model.takes_tools
