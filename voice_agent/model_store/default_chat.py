"""Which chat model answers when the user has named none.

.speed.json      the measurement of this computer
.refused/NAME    NAME could not be fetched, so a start only glances at the hub before it settles for another model
"""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from voice_agent.model_store import catalog, machine
from voice_agent.model_store.errors import ModelError

log = logging.getLogger(__name__)

LARGE, SMALL = "qwen2.5-1.5b", "qwen2.5-0.5b"
# For a hub, or a mirror, that refuses Qwen.
STAND_INS = {LARGE: "smollm2-1.7b", SMALL: "smollm2-360m"}
LAST_RESORT = "smollm2-135m"
WEAKNESSES = {
    "smollm2-1.7b": "which speaks only English",
    "smollm2-360m": "a small English model that often misses the point",
    LAST_RESORT: "a tiny English model that often talks nonsense",
}
# How long a start waits to hear whether a missing model can be had after all. A later answer serves the next start.
GLANCE_SECONDS = 0.5
ANSWER_SECONDS = 10


def choose(directory: Path, installed: Callable[[str], bool], fetch: Callable[[str], Path]) -> tuple[str, str | None]:
    """The name of a model that is now installed, and a notice if it is a stand-in."""
    record, refusals = directory / ".speed.json", directory / ".refused"
    qwens = [name for name in (LARGE, SMALL) if installed(name)]
    # A lone model stays, unless it is the small one and a measurement, which may have been unlucky, chose it.
    if qwens == [LARGE] or (qwens == [SMALL] and not record.exists()):
        return qwens[0], None
    best, other = (LARGE, SMALL) if machine.suits_large_model(record) else (SMALL, LARGE)
    if best in qwens:
        return best, None
    spares = [name for name in (STAND_INS[best], STAND_INS[other], LAST_RESORT) if installed(name)]
    at_hand = qwens + spares
    wanted = [best] if qwens or STAND_INS[best] in spares else [best, STAND_INS[best]]
    if at_hand:
        _glance([refusals / name for name in wanted])
    for name in wanted:
        if at_hand and (refusals / name).exists():
            continue
        try:
            fetch(name)
        except ModelError as error:
            # A passing fault is no reason to download a stand-in, nor to go without a model that is here.
            may_go_on = at_hand or (error.code == "model_refused" and name != wanted[-1])
            if error.code == "model_cancelled" or not may_go_on:
                raise
            if error.code in ("model_refused", "model_offline"):
                with suppress(OSError):
                    refusals.mkdir(exist_ok=True)
                    (refusals / name).touch()
            if error.code != "model_refused":
                log.warning("%s", error)
                break
        else:
            return name, _notice(name, best)
    return at_hand[0], _notice(at_hand[0], best)


def _notice(name: str, best: str) -> str | None:
    if name not in WEAKNESSES:
        return None
    return (
        f"Replies come from {name}, {WEAKNESSES[name]}, because the model hub refused {best} or it could not be "
        "fetched. The next start tries again (HF_ENDPOINT selects a mirror), or you can choose another language model "
        "in the settings."
    )


def _glance(refusals: list[Path]) -> None:
    """Forget each refusal that no longer holds. The hub's own client would take longer to load than this waits."""
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        return
    endpoint = catalog.endpoint()

    def ask() -> None:
        import httpx

        for refusal in refusals:
            if refusal.exists() and (entry := catalog.find(refusal.name)):
                file = entry.source.files[-1] if entry.source.files else "config.json"
                with suppress(httpx.HTTPError, httpx.InvalidURL, OSError):
                    url = f"{endpoint}/{entry.source.repo}/resolve/main/{file}"
                    if not httpx.head(url, timeout=ANSWER_SECONDS).is_error:
                        refusal.unlink()

    asking = threading.Thread(target=ask, name="hub-glance", daemon=True)
    asking.start()
    asking.join(GLANCE_SECONDS)
