"""Where the files that ship with the program are."""

from pathlib import Path
from typing import Literal


def bundled(folder: Literal["web_client", "personas", "models"]) -> Path:
    """A wheel carries these folders inside the package; a checkout keeps them beside it."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
