"""The child process that runs llama.cpp's server. The main process never imports xllamacpp."""

import os
import sys
import threading
from pathlib import Path

from voice_agent.llm.llama_process import READY
from voice_agent.model_store import tether

CONTEXT_TOKENS = 4096
# A request can be abandoned only between batches, so a turn may wait for one batch of a read-ahead. On a CPU, batches
# of 16 cost no more for each token than larger ones. A GPU keeps llama.cpp's own size.
MIN_BATCH_TOKENS, BATCH_TOKENS_PER_THREAD = 16, 8
# The model reads on every core while nothing else wants one. At this niceness, the recognizer and the voice get
# three quarters of any core that they ask for, and other programs cannot starve the model.
NICENESS = 5
# Notes and old messages leave the middle of a prompt. What followed them is moved up in the cache, not read again, if
# it has this many tokens.
REUSED_TOKENS = 24


def main() -> None:
    orders = tether.attach()
    threads = orders["threads"]
    # Writing is many tiny steps that each wait for every thread, so it crawls when the call takes a core from one.
    # But one thread alone barely keeps up with speech.
    writing_threads = threads - 1 if threads > 2 else threads
    if sys.platform != "win32":  # there, a lower priority would get nothing on a busy computer
        os.nice(NICENESS)  # before any thread starts, since each has its own on Linux
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = orders["model"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [orders["key"]]
    params.ui = False
    params.endpoint_slots = False
    params.n_parallel = 1
    params.n_threads_http = 4
    params.n_ctx = CONTEXT_TOKENS
    params.cache_ram_mib = orders["cache"]
    params.n_cache_reuse = REUSED_TOKENS
    params.enable_reasoning = 0
    params.verbosity = 2  # warnings and errors
    kinds = xllamacpp.ggml_backend_dev_type
    processors = (kinds.GGML_BACKEND_DEVICE_TYPE_CPU, kinds.GGML_BACKEND_DEVICE_TYPE_ACCEL)
    if all(device["type"] in processors for device in xllamacpp.get_device_info()):
        params.n_batch = params.n_ubatch = max(MIN_BATCH_TOKENS, threads * BATCH_TOKENS_PER_THREAD)
        # On a CPU it speeds the reading of long texts, but not the short reading and the writing that are waited for.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # 4-bit weights are rearranged for the processor as they load, and a mapped file would stay resident as well.
        if "q4" in Path(orders["model"]).name.lower():
            params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.cpuparams.n_threads, params.cpuparams_batch.n_threads = writing_threads, threads
    params.cpuparams.poll = params.cpuparams_batch.poll = 0
    server = xllamacpp.Server(params)
    print(f"\n{READY}{server.listening_address}", flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
