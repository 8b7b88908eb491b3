"""Telling how fast Kokoro would be here, before it is downloaded."""

import time

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tts.runtime import MAX_THREADS, open_session

# One of the vocoder's convolutions, over a second of speech. All of Kokoro takes as long as this many of them.
_CHANNELS, _KERNEL, _STEPS = 128, 11, 4800
_WHOLE_MODEL = 42
_ROUNDS = 5


def real_time_factor(threads: int) -> float:
    """Time taken over time spoken. The trial takes about a tenth of a second."""
    weights = numpy_helper.from_array(np.ones((_CHANNELS, _CHANNELS, _KERNEL), np.float32), "weights")
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("signal", "result")]
    graph = helper.make_graph(
        [helper.make_node("Conv", ["signal", "weights"], ["result"])], "trial", ends[0], ends[1], [weights]
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    session, signal = (
        open_session(model.SerializeToString(), min(threads, MAX_THREADS)),
        np.ones((1, _CHANNELS, _STEPS), np.float32),
    )

    def once() -> float:
        began = time.perf_counter()
        session.run(None, {"signal": signal})
        return time.perf_counter() - began

    return _WHOLE_MODEL * min(once() for _ in range(_ROUNDS))
