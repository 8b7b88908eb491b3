"""How each kind of model gets from its source into a folder. A recipe returns the path that an engine opens.

This runs as the child process of an `InstallJob`, and reports in lines of JSON on standard output.
"""

import json
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from voice_agent.model_store import manifest, tether
from voice_agent.model_store.catalog import Source
from voice_agent.model_store.errors import ModelError, disk_error
from voice_agent.model_store.hub import Hub, Remote

Converting = Callable[[], None]

# Fine-tuned Whispers often come without tokenizer.json; the size of the vocabulary tells which stock one they use.
STOCK_TOKENIZERS = {
    51864: "openai/whisper-tiny.en",
    51865: "openai/whisper-tiny",
    51866: "openai/whisper-large-v3-turbo",
}
LARGE_V3_VOCABULARY = 51866
SHARD_INDEX = "model.safetensors.index.json"
CTRANSLATE2_EXTRAS = ("vocabulary.json", "vocabulary.txt", "preprocessor_config.json")
G2PW_ARCHIVE = ("rhasspy/piper-checkpoints", "zh/zh_CN/_resources/g2pw.tar.gz", "dataset")
G2PW_FILES = ("g2pw.onnx", "config.py", "POLYPHONIC_CHARS.txt", "MONOPHONIC_CHARS.txt")
G2PW_TOKENIZER = "google-bert/bert-base-chinese"
# Piper hands config.py's `model_source` to transformers, which asks the hub unless it is a folder.
G2PW_LOCAL_TOKENIZER = """
import pathlib
model_source = str(pathlib.Path(__file__).parent / "tokenizer")
"""


def files(source: Source, hub: Hub, built: Path, converting: Converting) -> Path:
    wanted = _listed(source, hub, built)
    hub.download(wanted)
    return list(wanted)[-1]


def voice(source: Source, hub: Hub, built: Path, converting: Converting) -> Path:
    (config, config_remote), (model, model_remote) = _listed(source, hub, built).items()
    hub.download({config: config_remote})
    wanted = {model: model_remote}
    if card := hub.find(source.repo, f"{PurePosixPath(source.files[0]).parent}/MODEL_CARD"):
        wanted[built / "MODEL_CARD"] = card  # the voice's licence
    if _json(config).get("phoneme_type") != "pinyin":
        hub.download(wanted)
        return model
    g2pw, archive = built / "g2pW", hub.scratch / "g2pw.tar.gz"
    for name in ("tokenizer_config.json", "vocab.txt"):
        wanted[g2pw / "tokenizer" / name] = hub.require(G2PW_TOKENIZER, name)
    hub.download({**wanted, archive: hub.require(*G2PW_ARCHIVE)})
    converting()
    _unpack_g2pw(archive, g2pw)
    return model


def kokoro(source: Source, hub: Hub, built: Path, converting: Converting) -> Path:
    (symbols, symbols_remote), (_, model_remote) = _listed(source, hub, built).items()
    whole = hub.scratch / "model.onnx"
    hub.download({symbols: symbols_remote, whole: model_remote})
    converting()
    from tts.kokoro.graph import split

    split(whole, built / "front.onnx", built / "vocoder.onnx")
    return built


def bert(source: Source, hub: Hub, built: Path, converting: Converting) -> Path:
    checkpoint = hub.scratch / "source"
    paths = (checkpoint / "config.json", built / "tokenizer.json", checkpoint / "model.safetensors")
    hub.download({path: hub.require(source.repo, path.name) for path in paths})
    converting()
    from voice_agent.model_store import convert

    convert.bert(checkpoint, built)
    return built


def smollm(source: Source, hub: Hub, built: Path, converting: Converting) -> Path:
    checkpoint = hub.scratch / "source"
    names = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")
    hub.download({checkpoint / name: hub.require(source.repo, name) for name in names})
    converting()
    from voice_agent.model_store import convert

    target = built / f"{source.name}-{source.quantization}.gguf"
    convert.smollm(checkpoint, target, source.name, source.quantization)
    return target


def whisper(source: Source, hub: Hub, built: Path, converting: Converting) -> Path:
    origin = Path(source.repo) if source.local else _download_whisper(source, hub)
    config = _json(origin / "config.json")
    converted = (origin / "model.bin").is_file()
    if converted:
        for name in ("config.json", "model.bin", *CTRANSLATE2_EXTRAS):
            if (origin / name).is_file():
                (shutil.copyfile if source.local else shutil.move)(origin / name, built / name)
        vocabulary_size = _vocabulary_size(built)
        mels = 128 if vocabulary_size == LARGE_V3_VOCABULARY else 80
    elif config.get("model_type") == "whisper" and any(origin.glob("*.safetensors")):
        vocabulary_size, mels = config["vocab_size"], config["num_mel_bins"]
    else:
        raise _not_whisper(source)
    if (origin / "tokenizer.json").is_file():
        shutil.copyfile(origin / "tokenizer.json", built / "tokenizer.json")
    elif stock := STOCK_TOKENIZERS.get(vocabulary_size):
        hub.download({built / "tokenizer.json": hub.require(stock, "tokenizer.json")})
    else:
        raise ModelError(f"{source.repo} has its own vocabulary but no tokenizer.json.", "model_unsupported")
    if not (built / "preprocessor_config.json").exists():
        features = {"feature_size": mels, "sampling_rate": 16000, "hop_length": 160, "chunk_length": 30, "n_fft": 400}
        (built / "preprocessor_config.json").write_text(json.dumps(features), encoding="utf-8")
    if not converted:
        converting()
        from voice_agent.model_store import convert

        convert.whisper(origin, built)
    return built


RECIPES = {"files": files, "voice": voice, "kokoro": kokoro, "smollm": smollm, "whisper": whisper, "bert": bert}


def _listed(source: Source, hub: Hub, built: Path) -> dict[Path, Remote]:
    return {built / PurePosixPath(file).name: hub.require(source.repo, file) for file in source.files}


def _download_whisper(source: Source, hub: Hub) -> Path:
    repo, folder = source.repo, hub.scratch / "source"
    shutil.rmtree(folder, ignore_errors=True)
    hub.download({folder / "config.json": hub.require(repo, "config.json")})
    config = _json(folder / "config.json")

    def present(*names: str) -> dict[Path, Remote]:
        return {folder / name: remote for name in names if (remote := hub.find(repo, name))}

    if "suppress_ids" in config and (weights := present("model.bin")):
        extras = present("tokenizer.json", *CTRANSLATE2_EXTRAS)
    elif config.get("model_type") == "whisper":
        weights = present("model.safetensors")
        if not weights and (index := present(SHARD_INDEX)):
            hub.download(index)
            shards = sorted(set(_json(folder / SHARD_INDEX)["weight_map"].values()))
            weights = {folder / f"{n}.safetensors": hub.require(repo, shard) for n, shard in enumerate(shards)}
        extras = present("tokenizer.json", "generation_config.json")
    else:
        raise _not_whisper(source)
    if not weights:
        raise _not_whisper(source)
    hub.download({**extras, **weights})
    return folder


def _not_whisper(source: Source) -> ModelError:
    return ModelError(
        f"{source.repo} offers no Whisper model as safetensors or in CTranslate2's format. Try whisper-base.",
        "model_unsupported",
    )


def _vocabulary_size(folder: Path) -> int:
    if (folder / "vocabulary.json").is_file():
        return len(_json(folder / "vocabulary.json"))
    if (folder / "vocabulary.txt").is_file():
        return len((folder / "vocabulary.txt").read_bytes().splitlines())
    raise ValueError("no vocabulary file")


def _unpack_g2pw(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        for member in tar:
            # Piper wants the files side by side; dropping their paths also keeps them inside the folder.
            name = Path(member.name).name
            if member.isfile() and (content := tar.extractfile(member)):
                with (folder / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
    if missing := [name for name in G2PW_FILES if not (folder / name).is_file()]:
        raise ValueError(f"the g2pW archive lacks {', '.join(missing)}")
    with (folder / "config.py").open("a", encoding="utf-8") as config:
        config.write(G2PW_LOCAL_TOKENIZER)


def _json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def _build(source: Source, scratch: Path, built: Path) -> None:
    try:
        hub = Hub(source.name, scratch, lambda done, total: _say(stage="download", done=done, total=total))
        main = RECIPES[source.recipe](source, hub, built, lambda: _say(stage="convert", done=0, total=None))
        manifest.seal(built, main)
    except ModelError:
        raise
    except OSError as error:
        raise disk_error(error, source.name, scratch.parent.parent) from error
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise ModelError(
            f"The files of {source.name} are damaged or of a kind that cannot be used ({cause}).", "model_broken"
        ) from error


def main() -> None:
    orders = tether.attach()
    try:
        _build(Source(**orders["source"]), Path(orders["scratch"]), Path(orders["built"]))
    except ModelError as error:
        _say(error=str(error), code=error.code)
    else:
        _say(built=True)


if __name__ == "__main__":
    main()
