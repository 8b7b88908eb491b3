"""Cutting a Piper model in two, so that its sound can be made a piece at a time.

The front turns phonemes into latent frames, and needs the whole sentence. The decoder, where most of the time goes,
turns those into samples with convolutions alone, so it can run on any stretch of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx


@dataclass(frozen=True)
class Halves:
    front: bytes
    decoder: bytes  # its inputs are the front's outputs, the latent frames first
    timed: bool  # the front has one more output: how many frames each phoneme id lasts


def split(path: Path) -> Halves | None:
    """None for a model that is not shaped as Piper exports them."""
    model = onnx.load(path)
    graph = model.graph
    nodes = list(graph.node)
    first = next((node for node in nodes if "dec.conv_pre.weight" in node.input), None)
    if first is None:
        return None
    later, made = [], set(first.output)
    for node in nodes:
        if node is first or made.intersection(node.input):
            later.append(node)
            made.update(node.output)
    known = made | {each.name for each in graph.initializer}
    known |= {node.output[0] for node in nodes if node.op_type == "Constant"}
    # Besides the frames, a model with several speakers hands over the speaker's embedding.
    seam = list(dict.fromkeys(name for node in later for name in node.input if name not in known))
    sound = graph.output[0].name
    if sound not in made:
        return None
    durations = [node.output[0] for node in nodes if node.op_type == "Ceil"]
    timed = len(durations) == 1
    front = subgraph(model, [each.name for each in graph.input], seam + durations * timed)
    return Halves(front, subgraph(model, seam, [sound]), timed)


def subgraph(model: onnx.ModelProto, inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
    graph, needed, nodes = model.graph, set(outputs), []
    for node in reversed(graph.node):
        if any(name in needed and name not in inputs for name in node.output):
            nodes.append(node)
            needed.update(node.input)
    declared = {each.name: each for each in graph.input}

    def describe(name: str) -> onnx.ValueInfoProto:
        return declared.get(name) or onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)

    part = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    part.graph.name = graph.name
    part.graph.node.extend(reversed(nodes))
    part.graph.input.extend(map(describe, inputs))
    part.graph.output.extend(map(describe, outputs))
    part.graph.initializer.extend(each for each in graph.initializer if each.name in needed)
    serialized: bytes = part.SerializeToString()
    return serialized
