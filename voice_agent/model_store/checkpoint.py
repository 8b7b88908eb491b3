"""Reads a checkpoint's tensors and vocabulary. The safetensors package cannot give bfloat16 to numpy."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.floating[Any]]
STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Tensors:
    """All the safetensors files of a folder, read one tensor at a time."""

    def __init__(self, folder: Path) -> None:
        self._places: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        single = folder / "model.safetensors"
        for path in [single] if single.is_file() else sorted(folder.glob("*.safetensors")):
            with path.open("rb") as file:
                length = int.from_bytes(file.read(8), "little")
                if length > path.stat().st_size:
                    raise ValueError(f"{path.name} is not a safetensors file")
                header = json.loads(file.read(length))
            header.pop("__metadata__", None)
            self._places |= {name: (path, 8 + length, record) for name, record in header.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Tensor:
        path, data_start, record = self._places[name]
        start, end = record["data_offsets"]
        dtype = np.dtype(STORED_AS[record["dtype"]])
        values = np.fromfile(path, dtype, (end - start) // dtype.itemsize, offset=data_start + start)
        if record["dtype"] == "BF16":  # the upper half of a float32
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.reshape(record["shape"])


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def tokens_by_id(tokenizer: dict[str, Any]) -> list[str]:
    """`tokenizer` is the content of a tokenizer.json."""
    tokens = {index: token for token, index in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    return [tokens[index] for index in range(len(tokens))]
