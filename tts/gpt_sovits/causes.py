"""Turns a GPT-SoVITS refusal into its cause and remedy."""

import re
from collections.abc import Mapping
from typing import Any

from tts.errors import VoiceError, brief
from tts.gpt_sovits.request import SynthesisRequest


def refusal(url: str, status: int, body: Mapping[str, Any], request: SynthesisRequest) -> VoiceError:
    said = reason(body)
    path = request.reference.path
    if said.endswith("not exists"):
        return VoiceError(
            f"The GPT-SoVITS server at {url} cannot see the reference clip {path}. If it runs in a container or on "
            "another machine, give the voice a path_map or a server_path.",
            "reference_missing",
        )
    # The wording follows the server's locale, but the numbers do not.
    if "Exception" in body and re.search(r"(?<!\d)3\D{1,12}10(?!\d)", said):
        return VoiceError(f"The reference clip {path} must last 3 to 10 seconds.", "reference_length")
    if said == "ref_audio_path is required" or "未指定参考音频" in said:
        message = f"The GPT-SoVITS server at {url} needs a reference clip, and this voice names none."
        return VoiceError(message, "reference_missing")
    if "prompt_text cannot be empty" in said:
        return VoiceError("This GPT-SoVITS model needs the reference's transcript.", "transcript_missing")
    if match := re.search(r"_lang: (\w+) is not supported in version (\w+)", said):
        message = f"The {match[2]} model on the server at {url} does not know the language “{match[1]}”."
        return VoiceError(message, "language_unsupported")
    if "'NoneType' object has no attribute" in said:
        message = f"The GPT-SoVITS server at {url} has lost its models. Correct its weights paths and restart it."
        return VoiceError(message, "models_lost")
    if status in (404, 405):
        return not_gpt_sovits(url)
    return VoiceError(f"The GPT-SoVITS server at {url} answered {status}: {brief(said)}", "server_refused")


def reason(body: Mapping[str, Any]) -> str:
    return str(body.get("Exception") or body.get("message") or body.get("detail") or "no reason given")


def not_gpt_sovits(url: str) -> VoiceError:
    message = f"{url} is not a GPT-SoVITS API. Start api_v2.py, which listens on port 9880; the web UI will not do."
    return VoiceError(message, "wrong_server")


def legacy_abort(url: str, request: SynthesisRequest) -> VoiceError:
    return VoiceError(
        f"The legacy GPT-SoVITS server at {url} broke off without a reason. Check that it can see the reference clip "
        f"{request.reference.path}, and read its log.",
        "server_aborted",
    )
