"""Why a model could not be had."""

import errno
from pathlib import Path

from voice_agent.errors import VoiceAgentError


class ModelError(VoiceAgentError):
    """`code` is model_unknown, model_refused, model_offline, model_broken, model_disk_full, model_unwritable,
    model_unsupported or model_cancelled."""


def disk_error(error: OSError, name: str, directory: Path) -> ModelError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return ModelError(
            f"The disk is too full for {name}. Free some space, or move models_dir from {directory} to another disk.",
            "model_disk_full",
        )
    return ModelError(
        f"Could not store {name} in {directory} ({error.strerror or error}). Set models_dir to a writable folder.",
        "model_unwritable",
    )
