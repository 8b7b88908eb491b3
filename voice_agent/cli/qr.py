"""QR codes in the terminal."""

from rich.text import Text

from voice_agent.cli.common import stderr

_HALVES = " ▄▀█"
_BORDER = 2
# A code for more than this would be wider than a terminal.
_MAX_CHARACTERS = 400


def show_qr(text: str) -> None:
    """On standard error, two rows to a line. Nothing, where the blocks cannot be written."""
    import segno

    if len(text.encode()) > _MAX_CHARACTERS or _HALVES.encode(stderr.encoding, "replace").count(b"?"):
        return
    # The blocks are the light modules, which is right on a dark background even without colour.
    rows = [[not dark for dark in row] for row in segno.make_qr(text, error="l").matrix_iter(border=_BORDER)]
    for upper, lower in zip(rows[::2], [*rows[1::2], [True] * len(rows)], strict=False):
        line = "".join(_HALVES[2 * above + below] for above, below in zip(upper, lower, strict=True))
        stderr.print(Text(line, "#ffffff on #000000"))
