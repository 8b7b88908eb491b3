import asyncio
import gc
import os
import shutil
import sys

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from xdist.scheduler import LoadFileScheduling

# As in `voice-agent` itself. It must be set before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Whisper's threads would spin while they wait for one another, on cores that the other workers need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Otherwise each of the many processes that the tests start compiles the whole program again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# Hypothesis would draw on the literals of every module imported so far, so its examples would vary with test order.
providers.is_local_module_file = lambda _: False

# These wait for sound or for other processes, or load models. They start first, and short files fill in at the end.
SLOW_FOLDERS = ("browser", "desktop", "transport", "cli", "llm", "asr", "tts", "model_store", "reminders", "learning")
BROWSER_CALLS = ("call", "household", "microphone", "pipecat_client", "real_call", "voices")


class Scheduling(LoadFileScheduling):
    """A file stays on one worker. The browser's tests go in two halves, since each half starts a server."""

    def _split_scope(self, nodeid):
        file = super()._split_scope(nodeid)
        if not file.startswith("tests/browser/"):
            return file
        return "calls" if file.removeprefix("tests/browser/test_").removesuffix(".py") in BROWSER_CALLS else "pages"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log) if config.getvalue("dist") == "loadfile" else None


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays for good, and searching it for garbage would take seconds."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    rank = {folder: place for place, folder in enumerate(SLOW_FOLDERS)}
    items.sort(key=lambda item: rank.get(item.path.parent.name, len(rank)))


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from voice_agent.storage.database import Database

    database = Database(tmp_path_factory.mktemp("database") / "voice-agent.db")
    database.snapshot(lambda _: None)
    database._engine.dispose()
    return database.path


@pytest.fixture(autouse=True)
def _migrated_once(request, empty_database):
    """Migrating takes longer than most tests, so a new database is a copy of one that has been migrated.

    A file that exists, another process and the tests of storage itself all go the real way.
    """
    from voice_agent.storage.database import Database, open_engine

    upgraded_engine = Database._upgraded_engine

    def copied_engine(self):
        if self.exists or not self.path.parent.is_dir():
            return upgraded_engine(self)
        shutil.copy(empty_database, self.path)
        return open_engine(self.path)

    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name != "storage":
            patch.setattr(Database, "_upgraded_engine", copied_engine)
        yield


@pytest.fixture(autouse=True, scope="session")
def _patient_greetings():
    """A late greeting is dropped, which on a busy machine would happen by chance."""
    from voice_agent.call import timing

    timing.GREETING_DEADLINE_S = 60


@pytest.fixture(autouse=True, scope="session")
def _one_thread_for_llama_cpp():
    """Its threads wait for one another at every layer, which is very slow while other workers hold the cores."""
    from voice_agent.llm import llama_process

    llama_process.model_threads = lambda: 1


@pytest.fixture(autouse=True, scope="session")
def _one_thread_for_onnx_runtime():
    """Its threads spin while they wait for one another, on cores that the other workers need."""
    import onnxruntime

    load = onnxruntime.InferenceSession.__init__

    def load_on_one_thread(self, model, sess_options=None, *more, **named):
        options = sess_options or onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        load(self, model, options, *more, **named)

    onnxruntime.InferenceSession.__init__ = load_on_one_thread


@pytest.fixture(autouse=True, scope="session")
def _the_same_default_voice_on_any_computer():
    from voice_agent.model_store import machine

    machine.KOKORO_CORES = 1_000


@pytest.fixture
async def no_leaked_tasks():
    before = asyncio.all_tasks()
    yield
    if left := asyncio.all_tasks() - before - {asyncio.current_task()}:
        # aiortc's connecting task outlives `close` by one poll.
        _, leaked = await asyncio.wait(left, timeout=5)
        assert not leaked
