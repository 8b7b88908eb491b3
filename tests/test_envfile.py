import pytest

from voice_agent.configuration import Configuration
from voice_agent.errors import VoiceAgentError
from voice_agent.voices import folders


@pytest.fixture
def load(tmp_path):
    def load(text, environ=None):
        (tmp_path / ".env").write_text(text, encoding="utf-8")
        return Configuration({"data_dir": tmp_path / "data"}, {} if environ is None else environ, tmp_path / ".env")

    return load


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"D:\new\voices"', r"D:\new\voices"),
        (r'"D:\new\voices\"  # mine', "D:\\new\\voices\\"),
        (r'"D:\\new\\voices"', r"D:\new\voices"),
        (r'"\\nas\tapes"', r"\\nas\tapes"),
        (r"'\\nas\tapes'", r"\\nas\tapes"),
        (r"D:\new\voices", r"D:\new\voices"),
        (r'"say \"hi\""', 'say "hi"'),
        ("${BASE}/a ${UNSET:-b}", "/srv/a b"),
    ],
)
def test_a_value_means_what_it_says(load, written, meant):
    configuration = load(f'BASE=/srv\r\nexport GPTSOVITS_REFER_WAV_PATH = {written}\r\nVOICE_AGENT_TOKEN="t"\r\n')
    assert (configuration.environ["GPTSOVITS_REFER_WAV_PATH"], configuration.settings.token) == (meant, "t")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('A=1\n\nVOICE_AGENT_TOKEN="sesame\n', "line 3: write VOICE_AGENT_TOKEN=VALUE, and close any quote"),
        ("VOICE_AGENT_TOKEN='sesame", "line 1: write VOICE_AGENT_TOKEN="),
        ('VOICE_AGENT_TOKEN="sesame\nVOICE_AGENT_PERSONA="wren"', "line 1: a quote is not closed"),
        (
            'OTHER="a\nVOICE_AGENT_TOKEN=sesame\nMORE=b"',
            "line 1: a quote is not closed, and takes in VOICE_AGENT_TOKEN",
        ),
        ("VOICE_AGENT_TOKEN: sesame", "line 1: write VOICE_AGENT_TOKEN="),
        ("VOICE_AGENT_TOKEN:sesame", "line 1: write VOICE_AGENT_TOKEN="),
        ("set VOICE_AGENT_TOKEN=sesame", "line 1: write VOICE_AGENT_TOKEN="),
        ('$env:VOICE_AGENT_TOKEN = "sesame"', "line 1: write VOICE_AGENT_TOKEN="),
        ("VOICE_AGENT_TOKEN=${SECRET}", "uses ${SECRET}, which is not set"),
        ("VOICE_AGENT_TOKNE=sesame", "Did you mean VOICE_AGENT_TOKEN?"),
        ("voiceagent_token=sesame", "Did you mean VOICE_AGENT_TOKEN?"),
        ("GPTSOVITS_APIURL=x", "Did you mean GPTSOVITS_API_URL?"),
        ("VOICE_AGENT_FAVOURITE_COLOUR=x", "VOICE_AGENT_FAVOURITE_COLOUR is not a setting"),
    ],
)
def test_a_line_that_cannot_work_is_named_without_its_value(load, text, said):
    with pytest.raises(VoiceAgentError) as raised:
        load(text)
    assert said in str(raised.value)
    assert "sesame" not in str(raised.value)


def test_other_programs_lines_and_every_voice_variable_pass(load, caplog):
    voice = "".join(f"{name}=x\n" for name in folders._VARIABLES.values())
    text = f"not a variable\nVITE_PORT=${{UNSET}}\n# VOICE_AGENT_OLD='\n{voice}VOICE_AGENT_PORT=9\nOTHER=\"open"
    assert (load(text).settings.port, caplog.text) == (9, "")


def test_json_may_span_lines(load):
    text = """VOICE_AGENT_MCP_SERVERS='{"hub": {"command": "hub", "env": {\n  "HF_TOKEN": "x"\n}}}'"""
    assert load(text).settings.mcp_servers["hub"].env == {"HF_TOKEN": "x"}


def test_a_misspelt_variable_in_the_environment_is_named(load, caplog):
    load("", {"VOICE_AGENT_LLM_ULR": "x"})
    assert "Did you mean VOICE_AGENT_LLM_URL?" in caplog.text


def test_a_mirror_or_a_proxy_in_the_file_reaches_the_libraries(load):
    environ = {"https_proxy": "http://mine"}
    load("HF_ENDPOINT=http://mirror\nALL_PROXY=socks://proxy:1080/\nHTTPS_PROXY=http://files\nPATH=/x", environ)
    assert environ == {
        "https_proxy": "http://mine",
        "HF_ENDPOINT": "http://mirror",
        "ALL_PROXY": "socks5://proxy:1080/",
    }
