"""Cutting Kokoro in two when it is installed, so that its sound can be made a piece at a time.

The front turns phonemes into frames, and needs the whole sentence. The vocoder, where most of the time goes, turns
frames into samples. It is convolutional, except that 48 layers normalize by a mean and a variance over the whole
sentence. Here those can be given instead. With the statistics of an earlier sentence in the same voice, a stretch of
frames sounds as it would inside a long passage, and stretches join exactly.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.helper import make_node, make_tensor_value_info

from tts.piper_graph import subgraph

_VOCODER = "/decoder/decoder/generator/"
# The vocoder's inputs, by their names in the export.
_SEAM = {
    "/decoder/decoder/decode.3/Div_4_output_0": "frames",
    f"{_VOCODER}Concat_3_output_0": "harmonics",
    "/decoder/Slice_output_0": "timbre",
}
_EPSILON = 1e-5


def split(source: Path, front: Path, vocoder: Path) -> None:
    """Besides the seam, the vocoder takes `given` statistics and `measure`, and returns the `statistics` it used."""
    model = onnx.load(source)
    graph = model.graph
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [_SEAM.get(name, name) for name in names]
    (durations,) = (node.output[0] for node in graph.node if node.op_type == "Round")
    front.write_bytes(subgraph(model, [each.name for each in graph.input], [*_SEAM.values(), durations]))
    _expose_statistics(graph)
    vocoder.write_bytes(subgraph(model, [*_SEAM.values(), "given", "measure"], ["waveform", "statistics"]))


def _expose_statistics(graph: onnx.GraphProto) -> None:
    named = {node.name: node for node in graph.node}
    maker = {name: node for node in graph.node for name in node.output}
    shapes = {each.name: each.dims for each in graph.initializer}

    def constant(name: str, value: object, kind: type = np.int64) -> str:
        graph.initializer.append(numpy_helper.from_array(np.array(value, kind), name))
        return name

    zero, one, time, end = (constant(f"whole_{value}", [value]) for value in (0, 1, 2, 2**62))
    epsilon = constant("epsilon", _EPSILON, np.float32)
    # When the statistics are given, they are still measured, but on one frame only.
    nodes = [make_node("Where", ["measure", end, one], ["measured_frames"])]
    used: list[str] = []
    offset = 0
    for node in graph.node:
        # Each such layer ends in gain * ((signal - mean) / deviation) + bias.
        layer = node.name.rpartition("/")[0]
        ends_one = layer.startswith(_VOCODER) and "/adain" in layer and node.op_type == "Add"
        if not ends_one or (product := maker[node.input[0]]).op_type != "Mul":
            nodes.append(node)
            continue
        (gain, normalized), bias = product.input, node.input[1]
        signal = maker[maker[normalized].input[0]].input[0]
        channels = shapes[named[f"{layer}/fc/Gemm"].input[1]][0] // 2
        span = [constant(f"{layer}/{each}", [each]) for each in (offset, offset + channels)]
        offset += channels
        steps = [
            ("Slice", [signal, zero, "measured_frames", time], [".seen"]),
            ("ReduceMean", [".seen", time], [".seen_mean"]),
            ("Sub", [".seen", ".seen_mean"], [".centred"]),
            ("Mul", [".centred", ".centred"], [".squared"]),
            ("ReduceMean", [".squared", time], [".seen_variance"]),
            ("Slice", ["given", *span, one], [".given"]),
            ("Concat", [".seen_mean", ".seen_variance"], [".measured"]),
            ("Where", ["measure", ".measured", ".given"], [".used"]),
            ("Slice", [".used", zero, one, time], [".mean"]),
            ("Slice", [".used", one, end, time], [".variance"]),
            ("Add", [".variance", epsilon], [".padded"]),
            ("Sqrt", [".padded"], [".deviation"]),
            # Folded into one scale and one shift, which spares five passes over the signal.
            ("Div", [gain, ".deviation"], [".scale"]),
            ("Mul", [".mean", ".scale"], [".scaled_mean"]),
            ("Sub", [bias, ".scaled_mean"], [".shift"]),
            ("Mul", [signal, ".scale"], [".scaled"]),
            ("Add", [".scaled", ".shift"], list(node.output)),
        ]
        for kind, *sides in steps:
            inputs, outputs = ([layer + name if name[0] == "." else name for name in side] for side in sides)
            nodes.append(make_node(kind, inputs, outputs, axis=2 if kind == "Concat" else None))
        used.append(f"{layer}.used")
    nodes.append(make_node("Concat", used, ["statistics"], axis=1))
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    graph.ClearField("node")
    graph.node.extend(copies)
    graph.input.append(make_tensor_value_info("given", TensorProto.FLOAT, [1, offset, 2]))
    graph.input.append(make_tensor_value_info("measure", TensorProto.BOOL, [1]))
