import os
import tomllib

import pytest

from tests.settings_reference import GENERATED
from voice_agent.cli.common import FLAGS
from voice_agent.configuration import Configuration
from voice_agent.errors import VoiceAgentError
from voice_agent.settings import Settings


@pytest.fixture
def load(tmp_path):
    def load(config=None, environ=None, **flags):
        if config is not None:
            (tmp_path / "config.toml").write_bytes(config if isinstance(config, bytes) else config.encode())
        return Configuration({"data_dir": tmp_path} | flags, environ or {}, tmp_path / ".env")

    return load


def change(configuration, **changes):
    configuration.save(configuration.propose(changes)[1])


def test_every_setting_is_a_flag():
    assert FLAGS.keys() == Settings.model_fields.keys()


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_what_is_generated_from_the_settings_is_up_to_date(path):
    assert path.read_text("utf-8") == GENERATED[path](), "Run `python -m tests.settings_reference`."


def test_flags_beat_variables_beat_dotenv_beats_the_file(load, tmp_path):
    (tmp_path / ".env").write_text(
        "VOICE_AGENT_PORT=3\nVOICE_AGENT_VOICE=c\nvoice_agent_user_name=c", encoding="utf-16"
    )
    config = 'port = 4\nvoice = "d"\nuser_name = "d"\nllm_model = "d"'
    settings = load(config, {"VOICE_AGENT_PORT": "2", "VOICE_AGENT_VOICE": "b"}, port=1).settings
    assert (settings.port, settings.voice, settings.user_name, settings.llm_model) == (1, "b", "c", "d")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_reads_the_same_however_it_was_saved(load, encoding):
    settings = load(
        'User_Name = "小明"\r\nlanguage = "zh-CN"\r\ntimezone = "asia/shanghai"\r\n'.encode(encoding)
    ).settings
    assert (settings.user_name, settings.language, settings.timezone) == ("小明", "zh", "Asia/Shanghai")


@pytest.mark.parametrize("value", ["Ada, 小明", "Ada，小明", '["Ada", "小明"]'])
def test_a_list_in_a_variable(load, value):
    assert load(environ={"VOICE_AGENT_ASR_NAMES": value}).settings.asr_names == ("Ada", "小明")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"config": "prot = 1"}, "config.toml: prot: there is no such name"),
        ({"config": "port = \n"}, "line 1"),
        ({"config": "version = 2"}, "newer voice-agent"),
        ({"environ": {"VOICE_AGENT_PORT": "many"}}, "VOICE_AGENT_PORT: "),
        ({"llm_url": "ftp://x"}, "--llm-url: it should be a URL"),
        ({"timezone": "Mars"}, "--timezone: it should be an IANA name"),
        ({"llm_api_key": "sk secret"}, "--llm-api-key: "),
    ],
)
def test_a_bad_setting_is_named_with_its_source(load, arguments, said):
    with pytest.raises(VoiceAgentError, match=said) as raised:
        load(**arguments)
    assert "secret" not in str(raised.value)


def test_saving_keeps_the_rest_of_the_file_and_makes_it_private(load):
    configuration = load('# mine\nPORT = 9000\nUser_Name = "Ada"\nvoice = "old"\n')
    change(configuration, user_name='A "quoted" name', voice=None, asr_names=["Li"])
    text = configuration.path.read_text(encoding="utf-8")
    assert "# mine" in text
    assert tomllib.loads(text) == {"version": 1, "PORT": 9000, "user_name": 'A "quoted" name', "asr_names": ["Li"]}
    assert load().settings == configuration.settings
    assert os.name == "nt" or configuration.path.stat().st_mode & 0o077 == 0


def test_a_setting_fixed_by_a_flag_cannot_be_changed(load):
    with pytest.raises(VoiceAgentError, match="fixed by --user-name"):
        change(load(user_name="Ada"), user_name="Bob")


def test_a_saved_key_never_follows_the_url_to_another_server(load):
    configuration = load()
    change(configuration, llm_url="http://127.0.0.1:1/v1", llm_api_key="sk-1")
    change(configuration, llm_url="http://127.0.0.1:1/other")
    assert load().settings.llm_api_key == "sk-1"
    assert load(llm_url="http://127.0.0.1:2/v1").settings.llm_api_key is None
    change(configuration, llm_url="http://127.0.0.1:2/v1")
    assert load().settings.llm_api_key is None
