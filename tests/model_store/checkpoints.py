"""Miniature checkpoints with random weights, and real models from the cache."""

import json

import numpy as np

from tests.support import MODELS_DIR, unavailable
from voice_agent.model_store import ModelError, ModelStore

WIDTH = 32


def real(name):
    try:
        return ModelStore(MODELS_DIR).fetch(name)
    except ModelError as error:
        if error.code not in ("model_offline", "model_refused"):
            raise
        unavailable(str(error))


def safetensors(tensors, dtype="F32"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        values = values.astype("<f2" if dtype == "F16" else "<f4")
        raw = (values.view("<u4") >> 16).astype("<u2").tobytes() if dtype == "BF16" else values.tobytes()
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


def _random(shapes):
    rng = np.random.default_rng(0)
    return {name: rng.normal(size=shape) for name, shape in shapes.items()}


def whisper_config():
    sizes = {f"{side}_{what}": 2 for side in ("encoder", "decoder") for what in ("layers", "attention_heads")}
    return json.dumps({"model_type": "whisper", "vocab_size": 51865, "num_mel_bins": 80, **sizes}).encode()


def whisper_tensors():
    shapes = {"encoder.embed_positions.weight": (1500, WIDTH), "decoder.embed_positions.weight": (448, WIDTH)}
    shapes["decoder.embed_tokens.weight"] = (51865, WIDTH)
    biased = {"encoder.conv1": (WIDTH, 80, 3), "encoder.conv2": (WIDTH, WIDTH, 3)}
    for side, attentions in (("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"])):
        biased[f"{side}.layer_norm"] = (WIDTH,)
        for layer in (f"{side}.layers.0", f"{side}.layers.1"):
            biased |= {f"{layer}.{name}_layer_norm": (WIDTH,) for name in ("final", *attentions)}
            biased |= {f"{layer}.{name}": (WIDTH, WIDTH) for name in ("fc1", "fc2")}
            for name in attentions:
                biased |= {f"{layer}.{name}.{part}_proj": (WIDTH, WIDTH) for part in ("q", "v", "out")}
                shapes[f"{layer}.{name}.k_proj.weight"] = (WIDTH, WIDTH)
    for name, shape in biased.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (WIDTH,)}
    return _random({f"model.{name}": shape for name, shape in shapes.items()})


def smollm_files():
    config = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "max_position_embeddings": 64}
    config |= {"num_attention_heads": 2, "num_key_value_heads": 2, "rms_norm_eps": 1e-5, "rope_theta": 1e5}
    config |= {"bos_token_id": 3, "eos_token_id": 3}
    tokenizer = {"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}}
    tokenizer["added_tokens"] = [{"id": 3, "content": "<end>", "special": True}]
    matrices = [f"self_attn.{part}_proj" for part in "qkvo"] + [f"mlp.{part}_proj" for part in ("gate", "up", "down")]
    shapes = {f"layers.0.{name}": (WIDTH, WIDTH) for name in matrices} | {"embed_tokens": (4, WIDTH)}
    shapes |= dict.fromkeys(["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"], (WIDTH,))
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b'{"chat_template": "{{ messages }}"}',
        "model.safetensors": safetensors(_random({f"model.{k}.weight": v for k, v in shapes.items()}), "BF16"),
    }
