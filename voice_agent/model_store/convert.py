"""Turns the hub's checkpoints into the formats that the engines open, without PyTorch."""

import json
import re
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from ctranslate2.specs import TransformerEncoderModelSpec, TransformerEncoderSpec, WhisperSpec, common_spec
from gguf import GGMLQuantizationType as Quantization
from numpy.typing import NDArray

Tensor = NDArray[np.floating[Any]]
STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
TIMESTAMP_STEP = 0.02  # seconds
GGUF_NAMES = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


class Tensors:
    """All the safetensors files of a folder, read one tensor at a time. The safetensors package cannot give
    bfloat16 to numpy."""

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


def whisper(checkpoint: Path, target: Path) -> None:
    """To CTranslate2 int8. `target` already holds tokenizer.json."""
    config = read_json(checkpoint / "config.json")
    if (generation := checkpoint / "generation_config.json").is_file():
        config |= read_json(generation)
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    _set_whisper_weights(spec, Tensors(checkpoint))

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


def _set_whisper_weights(spec: Any, tensors: Tensors) -> None:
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


def bert(checkpoint: Path, target: Path) -> None:
    """To CTranslate2 int8."""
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


def smollm(checkpoint: Path, target: Path, name: str, quantization: str) -> None:
    """Llama's architecture with tied embeddings, to GGUF. `quantization` is q8_0 or q4_0."""
    config = read_json(checkpoint / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(name)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization.upper()}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    _add_tokenizer(writer, checkpoint, config)
    _add_weights(writer, Tensors(checkpoint), config, Quantization[quantization.upper()])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(checkpoint / "tokenizer.json")
    tokens = tokens_by_id(tokenizer)
    special = {added["id"] for added in tokenizer["added_tokens"] if added["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if index in special else gguf.TokenType.NORMAL for index in range(len(tokens))]
    )
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(checkpoint / "tokenizer_config.json")["chat_template"])


def _add_weights(writer: gguf.GGUFWriter, tensors: Tensors, config: dict[str, Any], layers: Quantization) -> None:
    def add(name: str, values: Tensor, kind: Quantization = layers) -> None:
        values = values.astype(np.float32)
        if values.ndim == 1:
            writer.add_tensor(f"{name}.weight", values)
        else:
            writer.add_tensor(f"{name}.weight", gguf.quantize(values, kind), raw_dtype=kind)

    rotated_heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    # The embeddings are also the output layer, where a rounding error changes the word.
    add("token_embd", tensors["model.embed_tokens.weight"], Quantization.Q8_0)
    add("output_norm", tensors["model.norm.weight"])
    for layer in range(config["num_hidden_layers"]):
        for theirs, ours in GGUF_NAMES.items():
            values = tensors[f"model.layers.{layer}.{theirs}.weight"]
            if heads := rotated_heads.get(ours):
                # Checkpoints rotate the two halves of a head against each other; llama.cpp rotates neighbours.
                values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            add(f"blk.{layer}.{ours}", values)
