"""The child process that runs llama.cpp's server. Nothing else imports xllamacpp."""

import threading

from voice_agent.llm.llama_process import READY
from voice_agent.model_store import tether

CONTEXT_TOKENS = 4096
# Holds the prompts of a few conversations, so that a background request does not cost the live one its prefix.
PROMPT_CACHE_MIB = 256
# A request can be abandoned only between batches. A GPU keeps llama.cpp's larger ones.
BATCH_TOKENS = 64
MAX_THREADS = 8
# Notes and old messages leave the middle of a prompt. What followed them is moved up in the cache, not read again, if
# it has this many tokens.
REUSED_TOKENS = 24


def main() -> None:
    orders = tether.attach()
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
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.n_cache_reuse = REUSED_TOKENS
    params.enable_reasoning = 0
    params.verbosity = 2  # warnings and errors
    cpu = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_CPU
    cores = orders["cores"]
    if all(device["type"] == cpu for device in xllamacpp.get_device_info()):
        params.n_batch = params.n_ubatch = BATCH_TOKENS
        # On a CPU it speeds the reading of long texts, but slows the writing that the listener waits for.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # The voice is synthesized while the reply is written, so writing leaves it a core. Reading comes before that.
    params.cpuparams.n_threads = min(max(cores - 1, 1), MAX_THREADS)
    params.cpuparams_batch.n_threads = min(cores, MAX_THREADS)
    params.cpuparams.poll = params.cpuparams_batch.poll = 0
    server = xllamacpp.Server(params)
    print(f"\n{READY}{server.listening_address}", flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
