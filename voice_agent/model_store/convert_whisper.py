"""A Whisper checkpoint to CTranslate2 int8, without PyTorch."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec

from voice_agent.model_store.checkpoint import Tensors, read_json, tokens_by_id

TIMESTAMP_STEP = 0.02  # seconds


def convert(checkpoint: Path, target: Path) -> None:
    """`target` already holds tokenizer.json."""
    config = read_json(checkpoint / "config.json")
    if (generation := checkpoint / "generation_config.json").is_file():
        config |= read_json(generation)
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    _set_weights(spec, Tensors(checkpoint))

    tokens = tokens_by_id(read_json(target / "tokenizer.json"))[: config["vocab_size"]]
    tokens += [f"<|{step * TIMESTAMP_STEP:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.config.lang_ids = [index for index, token in enumerate(tokens) if re.fullmatch(r"<\|[a-z]{2,3}\|>", token)]
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    # Distilled checkpoints can name heads of layers that they no longer have.
    named = [pair for pair in config.get("alignment_heads") or [] if pair[0] < layers]
    upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    spec.config.alignment_heads = named or upper_half

    spec.validate()
    spec.optimize(quantization="int8_float32")
    spec.save(str(target))


def _set_weights(spec: Any, tensors: Tensors) -> None:
    def linear(target: Any, *names: str) -> None:
        """Several names are fused into one layer. Whisper's key projections have no bias."""
        weights = [tensors[f"{name}.weight"] for name in names]
        target.weight = np.concatenate(weights)
        target.bias = np.concatenate(
            [
                tensors[f"{name}.bias"] if f"{name}.bias" in tensors else np.zeros(len(weight), weight.dtype)
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = tensors[f"{name}.weight"], tensors[f"{name}.bias"]

    def attention(target: Any, name: str, *groups: str) -> None:
        norm(target.layer_norm, f"{name}_layer_norm")
        for layer, group in zip(target.linear, groups, strict=True):
            linear(layer, *(f"{name}.{part}_proj" for part in group.split()))

    for stack, side in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = tensors[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(stack.layer):
            name = f"{side}.layers.{index}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v", "out")
            if stack is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v", "out")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    embeddings = "model.decoder.embed_tokens.weight"
    spec.decoder.embeddings.weight = tensors[embeddings]
    spec.decoder.projection.weight = tensors["proj_out.weight" if "proj_out.weight" in tensors else embeddings]
