"""Verified, resumable downloads from the Hugging Face hub or a mirror of it.

`huggingface_hub` does the transfer, through `http_get`. Its `hf_hub_download` would check no hash, throw an interrupted
file away, and retry a dead network for minutes.
"""

import errno
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, get_session  # type: ignore[attr-defined]
from socksio import SOCKSError

from voice_agent.model_store.catalog import endpoint
from voice_agent.model_store.errors import ModelError

LOOKUP_SECONDS = 10
# A mirror that cannot resume starts the file over after each dropped connection, which the library allows for ever.
MAX_RESTARTS = 2
REPORT_SECONDS = 0.1
MIRROR_HINT = "set HF_ENDPOINT to a mirror"
# Take bytes as they come. Blocks of 10 MB would move the bar once a minute on a slow line, and be lost when it drops.
constants.DOWNLOAD_CHUNK_SIZE = None  # type: ignore[assignment]


@dataclass(frozen=True)
class Remote:
    url: str
    size: int | None
    etag: str


class _Meter:
    """Stands in for the library's progress bar."""

    def __init__(self, report: Callable[[], None]) -> None:
        self._report = report
        self._reported = 0.0
        self._restarts = 0

    def update(self, count: int) -> None:
        self._restarts += count < 0
        if self._restarts > MAX_RESTARTS:
            raise OSError("the mirror cannot resume")
        if time.monotonic() - self._reported > REPORT_SECONDS:
            self._reported = time.monotonic()
            self._report()


class Hub:
    def __init__(self, model: str, scratch: Path, report: Callable[[int, int | None], None]) -> None:
        self.scratch = scratch
        self._model = model
        self._report = report
        self._endpoint = endpoint()
        self._host = urlsplit(self._endpoint).netloc.rpartition("@")[2] or self._endpoint
        self._done = 0
        self._total: int | None = None

    def require(self, repo: str, file: str, repo_type: str = "model") -> Remote:
        with self._explained():
            url = hf_hub_url(repo, file, repo_type=repo_type, endpoint=self._endpoint)
            found = get_hf_file_metadata(url, timeout=LOOKUP_SECONDS, endpoint=self._endpoint)
            return Remote(url, found.size, found.etag or "")

    def find(self, repo: str, file: str) -> Remote | None:
        """For a file that a repository may lack. Some mirrors answer 403 for those."""
        try:
            return self.require(repo, file)
        except ModelError as error:
            if error.code == "model_refused":
                return None
            raise

    def download(self, files: Mapping[Path, Remote]) -> None:
        """Fetch the files in order. None is put in place until all have arrived, so a later try can resume."""
        parts = {target: self._part(remote) for target, remote in files.items()}
        sizes = [remote.size for remote in files.values()]
        needed = sum(size or 0 for size in sizes)
        self._total = None if None in sizes else self._done + needed
        if needed - sum(_size(part) for part in parts.values()) > shutil.disk_usage(self.scratch).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        for target, remote in files.items():
            self._complete(remote, parts[target])
            self._done += _size(parts[target])
            self._report(self._done, self._total)
        for target, part in parts.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            part.replace(target)

    def _part(self, remote: Remote) -> Path:
        return self.scratch / f"{hashlib.sha256(f'{remote.url} {remote.etag}'.encode()).hexdigest()[:24]}.part"

    def _complete(self, remote: Remote, part: Path) -> None:
        if remote.size is None or not remote.etag:  # nothing shows that an old part belongs to this file
            part.unlink(missing_ok=True)
        part.touch()
        with self._explained(), part.open("r+b") as file:
            file.seek(0, os.SEEK_END)
            meter = _Meter(lambda: self._report(self._done + file.tell(), self._total))
            try:
                http_get(
                    remote.url,
                    file,
                    resume_size=file.tell(),
                    headers={**build_hf_headers(), "Accept-Encoding": "identity"},
                    expected_size=remote.size,
                    tqdm_class=cast(Any, lambda **_: nullcontext(meter)),
                )
            except (httpx2.ReadError, httpx2.ReadTimeout, httpx2.RemoteProtocolError, OSError) as error:
                # The library's own OSError, for a body that ends early, has no number.
                if isinstance(error, HfHubHTTPError) or getattr(error, "errno", None):
                    raise
                if remote.size is None or file.tell() <= remote.size:
                    raise ModelError(
                        f"The download of {self._model} broke off. Try again to resume it, or {MIRROR_HINT}.",
                        "model_broken",
                    ) from error
        if not _intact(part, remote):
            part.unlink()
            raise ModelError(
                f"The download of {self._model} arrived damaged. Try again, or {MIRROR_HINT}.", "model_broken"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            get_session()
        except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
            raise ModelError(f"Cannot download {self._model}: {_bad_setting(error)}", "model_offline") from error
        try:
            yield
        except HFValidationError as error:
            raise ModelError(f"{self._model!r} is not the name of a hub repository.", "model_unknown") from error
        except OfflineModeIsEnabled as error:
            raise ModelError(
                f"{self._model} is not installed, and HF_HUB_OFFLINE forbids downloading it. Unset that once.",
                "model_offline",
            ) from error
        except (HfHubHTTPError, httpx2.HTTPStatusError) as error:
            status = error.response.status_code
            if status in (408, 429) or status >= 500:
                raise ModelError(
                    f"{self._host} cannot serve {self._model} just now (HTTP {status}). Try later, or {MIRROR_HINT}.",
                    "model_offline",
                ) from error
            raise ModelError(
                f"{self._host} refused to give {self._model} (HTTP {status}). Choose another model, or {MIRROR_HINT}.",
                "model_refused",
            ) from error
        except (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError) as error:
            raise ModelError(
                f"Cannot reach {self._host} to download {self._model}. {self._remedy(error)}, or {MIRROR_HINT}.",
                "model_offline",
            ) from error

    def _remedy(self, error: Exception) -> str:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "Its certificate is not trusted. Check the computer's clock, name your authority in SSL_CERT_FILE"
        proxies = getproxies()
        proxy = proxies.get(urlsplit(self._endpoint).scheme) or proxies.get("all")
        if not proxy or proxy_bypass(self._host):
            return "Check the connection"
        address = proxy.rpartition("://")[2].rpartition("@")[2].rstrip("/")  # without its password
        cause = str(error).partition("\n")[0][:100].rstrip(".") or type(error).__name__
        return f"The request went to the proxy at {address} ({cause}). Check that proxy"


def _bad_setting(error: Exception) -> str:
    """Why no client could be made. The library's own words may quote a proxy's password."""
    if isinstance(error, OSError):
        return f"the certificates that SSL_CERT_FILE or SSL_CERT_DIR names cannot be read ({error.strerror})."
    return (
        "the proxy settings cannot be used. ALL_PROXY, HTTPS_PROXY and HTTP_PROXY should look like "
        "http://HOST:PORT or socks5://HOST:PORT, and NO_PROXY should list host names."
    )


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _intact(path: Path, remote: Remote) -> bool:
    """The hub's ETag is the SHA-256 of a large file, and the git blob hash of a small one."""
    size = _size(path)
    if remote.size not in (None, size):
        return False
    if re.fullmatch(r"[0-9a-f]{64}", remote.etag):
        digest = hashlib.sha256()
    elif re.fullmatch(r"[0-9a-f]{40}", remote.etag):
        digest = hashlib.sha1(f"blob {size}\0".encode(), usedforsecurity=False)
    else:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == remote.etag
