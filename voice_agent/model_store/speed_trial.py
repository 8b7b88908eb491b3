"""The child process that times llama.cpp on two blank layers of a large model, so that nothing need be downloaded."""

import json
import os
import secrets
import time
from pathlib import Path

import gguf
import numpy as np
import xllamacpp

from voice_agent.model_store import tether

# The shape of SmolLM2-1.7B.
WIDTH, FEED_FORWARD, HEADS, LAYERS = 2048, 8192, 32, 24
TRIAL_LAYERS = 2
# In the last layer, only the attention, a quarter of the weights, is computed for every token.
SKIPPED_LAYERS = 0.75
PROMPT_TOKENS = 32
ROUNDS = 5


def _write_blank_model(path: Path) -> None:
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(256)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(FEED_FORWARD)
    writer.add_block_count(TRIAL_LAYERS)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    layer = {f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
    layer |= {"ffn_gate": (FEED_FORWARD, WIDTH), "ffn_up": (FEED_FORWARD, WIDTH), "ffn_down": (WIDTH, FEED_FORWARD)}
    matrices, norms = {"token_embd": (len(tokens), WIDTH)}, ["output_norm"]
    for index in range(TRIAL_LAYERS):
        matrices |= {f"blk.{index}.{name}": shape for name, shape in layer.items()}
        norms += [f"blk.{index}.attn_norm", f"blk.{index}.ffn_norm"]
    q4 = gguf.GGMLQuantizationType.Q4_0
    for name, shape in matrices.items():
        writer.add_tensor(f"{name}.weight", np.zeros(gguf.quant_shape_to_byte_shape(shape, q4), np.uint8), raw_dtype=q4)
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    orders = tether.attach()
    path, threads = Path(orders["folder"]) / "blank.gguf", orders["threads"]
    _write_blank_model(path)
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [secrets.token_urlsafe()]
    params.ui = False
    params.n_parallel, params.n_ctx, params.cache_ram_mib = 1, 256, 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.cpuparams.poll = params.cpuparams_batch.poll = 0
    server = xllamacpp.Server(params)
    kinds = xllamacpp.ggml_backend_dev_type
    gpus = [
        device["description"]
        for device in xllamacpp.get_device_info()
        if device["type"] not in (kinds.GGML_BACKEND_DEVICE_TYPE_CPU, kinds.GGML_BACKEND_DEVICE_TYPE_ACCEL)
    ]

    def read() -> float:
        wall, processor = time.perf_counter(), time.process_time()
        answer = server.handle_completions({"prompt": [100] * PROMPT_TOKENS, "n_predict": 1, "cache_prompt": False})
        if answer["timings"]["prompt_n"] != PROMPT_TOKENS:
            raise RuntimeError("the prompt was not read")
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        # Processor time leaves out the waiting for other programs, so a busy moment does not count. Windows counts it
        # in steps of 16 ms, and so may say none.
        return wall if gpus else min(wall, processor / threads or wall)

    seconds = min(read() for _ in range(ROUNDS)) * (LAYERS - SKIPPED_LAYERS) / (TRIAL_LAYERS - SKIPPED_LAYERS)
    print(f"\n{json.dumps({'tokens_per_second': PROMPT_TOKENS / seconds, 'gpus': gpus})}", flush=True)
    os._exit(0)  # the server's threads need no orderly end


if __name__ == "__main__":
    main()
