"""What goes wrong with a language model, in words for the user, and the one loop that asks it again."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass

from voice_agent.errors import VoiceAgentError
from voice_agent.llm.tools import whole_characters

OVERFLOW = re.compile(
    r"exceed_context_size|context_length_exceeded|maximum context length|context size has been exceeded"
    r"|(exceed|overflow|greater than|longer than)\w*\b.{0,60}\b(context (size|length|window)|model length)"
    r"|context (length |window )?overflow|(prompt|input) (is )?too long",
    re.IGNORECASE,
)
QUOTA = re.compile(r"insufficient.(quota|balance|credit)|credit balance", re.IGNORECASE)
BAD_KEY = re.compile(r"(invalid|incorrect|missing|valid).api.key|api.key.{0,20}(invalid|not valid)", re.IGNORECASE)
NOT_SIGNED_IN = re.compile(r"not authenticated|(invalid|missing|bad|expired).{0,20}(token|credentials)", re.IGNORECASE)
NO_MODEL = re.compile(
    r"model_not_found|no models? loaded|(invalid|unknown) model|does not support chat|not a chat model"
    r"|\bmodel\b.{0,120}\b(not found|not exist)",
    re.IGNORECASE,
)
# A refusal of any picture, as opposed to one of a picture that is too large or damaged.
NO_IMAGES = re.compile(
    r"(not|n't|only) support\w*\b.{0,40}\b(image|vision|multi-?modal)|not an? (multi-?modal|vision)"
    r"|(image|vision|multi-?modal).{0,40}\b(not|n't|only) (supported|enabled)|unknown variant .image_url"
    r"|missing data required for image|support image input|content.{0,30}\b(must|should) be a (valid )?string",
    re.IGNORECASE,
)
QUOTED_CHARACTERS = 160
# A new server may refuse five fields one by one, and a prompt may then need trimming several times.
MOST_ATTEMPTS = 16
# Somebody is waiting in silence. They are better told of a fault that takes this long to pass, or that comes back.
PAUSE_LIMIT_SECONDS = 1.0
# No attempt is begun later than this. It is as long as a local model may take over its first word.
DEADLINE_SECONDS = 120.0


class LlmError(VoiceAgentError):
    """`code` is llm_unreachable, llm_key, llm_forbidden, llm_model, llm_busy, llm_quota, llm_timeout, llm_empty,
    llm_overflow or llm_failed.

    `retry_after` is set if the same request is worth making again, to the seconds to wait first. Zero means that the
    failure taught something, so that the next attempt will be put differently.
    """

    def __init__(self, message: str, code: str = "llm_failed", retry_after: float | None = None) -> None:
        super().__init__(message, code)
        self.retry_after = retry_after


class ContextOverflow(LlmError):
    """The prompt does not fit. The caller can trim it and ask again."""

    def __init__(
        self,
        message: str = "The conversation is too long for the language model; shorten it or raise its context size.",
        code: str = "llm_overflow",
    ) -> None:
        super().__init__(message, code)


class TakesNoImages(LlmError):
    def __init__(self, model: str) -> None:
        super().__init__(
            f"The model {model!r} does not take pictures; choose one that does (vision_model).", "llm_model"
        )


class ThoughtTooLong(LlmError):
    """The limit was spent before the first visible word."""

    def __init__(self, model: str) -> None:
        message = f"The model {model!r} used its whole reply on thinking; choose one that does not think."
        super().__init__(message, "llm_empty")


async def retrying(
    attempt: Callable[[], AsyncGenerator[str, None]], recover: Callable[[LlmError], bool] | None = None
) -> AsyncGenerator[str, None]:
    """The text of the first `attempt()` that gives any. A failure after that is raised, as words cannot be unsaid.

    `recover` is offered each failure that asking again would not mend. It returns True if it has changed what the next
    attempt will ask.
    """
    now = asyncio.get_running_loop().time
    deadline, paused, spoke = now() + DEADLINE_SECONDS, False, False
    for attempts_left in reversed(range(MOST_ATTEMPTS)):
        try:
            async with aclosing(attempt()) as texts:
                async for text in texts:
                    spoke |= bool(text)
                    yield text
            return
        except LlmError as error:
            pause = error.retry_after
            if spoke or not attempts_left or now() > deadline:
                raise
            if pause and pause < PAUSE_LIMIT_SECONDS and not paused:
                paused = True
                await asyncio.sleep(pause)
            elif pause != 0 and not (recover and recover(error)):
                raise


@dataclass(frozen=True)
class Complaint:
    """A server's error, from a status or from an event inside a stream."""

    status: int | None
    message: str = ""
    labels: str = ""  # its type and code
    param: str = ""
    context_tokens: int | None = None

    @classmethod
    def parse(cls, status: int | None, body: object) -> "Complaint":
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body
        if not isinstance(body, dict):
            text = str(body or "").strip()
            return cls(status, "" if text.startswith("<") else text)  # a proxy's HTML page explains nothing
        message = body.get("message") or body.get("detail") or ""
        message = message if isinstance(message, str) else json.dumps(message)
        code, context = body.get("code"), body.get("n_ctx")
        if stated := re.search(r"maximum context length is (\d+)", message):
            context = int(stated[1])
        return cls(
            status or (code if isinstance(code, int) else None),
            message,
            f"{body.get('type') or ''} {code or ''}",
            str(body.get("param") or ""),
            context if isinstance(context, int) else None,
        )

    def explain(self, server: str, model: str | None, key: str | None) -> LlmError:
        text, status = f"{self.labels} {self.message}", self.status or 0
        if status == 402 or QUOTA.search(text):
            return LlmError(
                f"The account at {server} is out of credit; top it up or choose another model.", "llm_quota"
            )
        if status == 401 or BAD_KEY.search(text) or (status == 403 and NOT_SIGNED_IN.search(text)):
            fault = "refused the API key; check it" if key else "wants an API key; enter one"
            return LlmError(f"The language model at {server} {fault} in the settings (llm_api_key).", "llm_key")
        said = " ".join(whole_characters(self.message.replace(key, "[key]") if key else self.message).split())
        cause = said[:QUOTED_CHARACTERS].rstrip(". ") or (f"HTTP {status}" if status else "no reason given")
        if status == 403:
            advice = "it may not serve your country or network, or your account may not use this model"
            return LlmError(f"The language model at {server} denied access ({cause}); {advice}.", "llm_forbidden")
        if status == 413 or OVERFLOW.search(text):
            return ContextOverflow()
        if NO_MODEL.search(text):
            return LlmError(
                f"The server at {server} has no chat model named {model!r}; load it or choose another (llm_model).",
                "llm_model",
            )
        if status in (429, 503, 529) or "overloaded" in text.lower():
            return LlmError(f"The language model at {server} is busy or still loading; try again shortly.", "llm_busy")
        if status in (408, 504):
            return too_slow(server)
        if status in (404, 405) or 300 <= status < 400:
            return not_a_chat_server(server)
        return LlmError(f"The language model at {server} failed ({cause}); try again, or look at that server's log.")


def unreachable(server: str, tls: bool = False) -> LlmError:
    advice = "check its certificate, and whether it wants http or https" if tls else "start it or check its address"
    return LlmError(f"Cannot reach the language model at {server}; {advice} (llm_url).", "llm_unreachable")


def not_a_chat_server(server: str) -> LlmError:
    return LlmError(f"No OpenAI-compatible API answers at {server}; check the address (llm_url).", "llm_unreachable")


def too_slow(server: str) -> LlmError:
    return LlmError(f"The language model at {server} took too long; try again or choose a faster one.", "llm_timeout")


def broke_off(server: str) -> LlmError:
    return LlmError(f"The language model at {server} broke off its reply; try again.")


def said_nothing(server: str) -> LlmError:
    return LlmError(f"The language model at {server} gave an empty reply; try again or choose another.", "llm_empty")


def stopped() -> LlmError:
    return LlmError("The language model was stopped or replaced; ask again.")
