"""CHARX: a ZIP archive with a card.json. It is read in memory, and no name from it ever becomes a path."""

import io
import re
import stat
import zipfile
import zlib

from voice_agent.persona.cards.reading import MAX_ARCHIVE_FILES, MAX_UNPACKED_BYTES, refusal

CARD_NAME = "card.json"
_ENTRY_SIGNATURE = b"PK\x01\x02"


def is_archive(data: bytes) -> bool:
    """Some have a picture in front of the archive."""
    return data.startswith(b"PK") or zipfile.is_zipfile(io.BytesIO(data))


def unpack(data: bytes) -> dict[str, bytes]:
    # Opening the archive builds its whole list of files, so they are counted first.
    if data.count(_ENTRY_SIGNATURE) > MAX_ARCHIVE_FILES:
        raise refusal(f"This archive holds more than the limit of {MAX_ARCHIVE_FILES:,} files.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            _check(entries)
            return {_path(entry): _read(archive, entry) for entry in entries if not _path(entry).endswith("/")}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError) as error:
        raise refusal("This archive is damaged or cut short. Download it again.") from error


def _check(entries: list[zipfile.ZipInfo]) -> None:
    for entry in entries:
        path = _path(entry)
        if re.match("/|[A-Za-z]:", path) or ".." in path.split("/") or stat.S_ISLNK(entry.external_attr >> 16):
            raise refusal(f"This archive has an entry that points outside its folder: {path[:80]!r}.")
        if entry.flag_bits & 1:
            raise refusal("This archive is locked with a password.")
        # zipfile cannot bound what the other methods unpack to.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise refusal("This archive uses an unusual compression. Pack it again as an ordinary ZIP.")
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise refusal(f"This archive unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB.")
    if CARD_NAME not in map(_path, entries):
        raise refusal(f"This archive has no {CARD_NAME} at its top, so it is not a CHARX card.")


def _path(entry: zipfile.ZipInfo) -> str:
    return entry.filename.replace("\\", "/").removeprefix("./") or "/"


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """No more than it declared is unpacked. An entry that lied then fails its checksum."""
    with archive.open(entry) as file:
        return file.read(entry.file_size)
