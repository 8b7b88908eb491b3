"""A BERT encoder's checkpoint to CTranslate2 int8, without PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerEncoderModelSpec, TransformerEncoderSpec, common_spec

from voice_agent.model_store.checkpoint import Tensors, read_json


def convert(checkpoint: Path, target: Path) -> None:
    config, tensors = read_json(checkpoint / "config.json"), Tensors(checkpoint)

    def linear(layer: Any, *names: str) -> None:
        layer.weight = np.concatenate([tensors[f"{name}.weight"] for name in names])
        layer.bias = np.concatenate([tensors[f"{name}.bias"] for name in names])

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = tensors[f"{name}.LayerNorm.weight"], tensors[f"{name}.LayerNorm.bias"]

    encoder = TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = tensors["embeddings.word_embeddings.weight"]
    # Every token is of the first type, so that type's embedding can ride on the positions'.
    first_type = tensors["embeddings.token_type_embeddings.weight"][0]
    encoder.position_encodings.encodings = tensors["embeddings.position_embeddings.weight"] + first_type
    norm(encoder.layernorm_embedding, "embeddings")
    for index, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{index}"
        linear(layer.self_attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")

    spec = TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    # The encoder is given ids, so it needs only the size of the vocabulary.
    spec.register_vocabulary([str(id) for id in range(config["vocab_size"])])
    spec.validate()
    spec.optimize(quantization="int8_float32")
    spec.save(str(target))
