"""Whisper's encoder and decoder as ONNX graphs, built from its weights.

Every attention layer adds a bias to its scores, which says what each position may see. So one position of silence can
stand for many, and one run of the decoder can take a token, a whole sentence to be checked, or a step of every beam.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from voice_agent.asr.weights import ModelFile

HEAD_WIDTH = 64  # in every size of Whisper
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "FusedMatMul", "Gelu")


@dataclass(frozen=True)
class Graph:
    model: bytes
    tensors: dict[str, NDArray[Any]]  # kept apart, since a model's own bytes are copied often and may not pass 2 GB


def layers(weights: ModelFile, half: str) -> list[str]:
    return [name for index in range(64) if f"{(name := f'{half}/layer_{index}')}/ffn/linear_0/weight" in weights]


def encoder(weights: ModelFile) -> Graph:
    """From the chosen `rows` of a convolved `mel`, to the keys and values that the decoder's layers attend to."""
    graph = _Builder(weights)
    x, positions, bias = graph.input("mel"), graph.input("positions"), graph.input("bias")
    for name, stride in (("encoder/conv1", 1), ("encoder/conv2", 2)):
        kernel = graph.floats(f"{name}/weight"), graph.floats(f"{name}/bias")
        x = graph.op("Gelu", graph.op("Conv", x, *kernel, pads=[1, 1], strides=[stride]))
    x = graph.op("Transpose", graph.op("Squeeze", x, graph.constant([0])))
    x = graph.op("Add", graph.op("Gather", x, graph.input("rows", TensorProto.INT64)), positions)
    for layer in layers(weights, "encoder"):
        x = graph.feed_forward(graph.self_attention(x, layer, bias), layer)
    x = graph.norm(x, "encoder")
    for layer in layers(weights, "decoder"):
        graph.outputs += graph.heads(graph.linear(x, f"{layer}/attention/linear_1"), 2)
    return graph.finish()


def decoder(weights: ModelFile) -> Graph:
    """From `embedded` tokens, and the keys and values of the sound and then of earlier tokens, to those of all tokens.

    The last output is the logits of the rows that are `wanted`.
    """
    graph = _Builder(weights)
    x, bias, sound_bias = graph.input("embedded"), graph.input("bias"), graph.input("sound_bias")
    wanted = graph.input("wanted", TensorProto.INT64)
    sound = {layer: (graph.input(), graph.input()) for layer in layers(weights, "decoder")}
    for layer, (keys, values) in sound.items():
        x, name = graph.self_attention(x, layer, bias, cached=True), f"{layer}/attention"
        (queries,) = graph.heads(graph.linear(graph.norm(x, name), f"{name}/linear_0"), 1)
        x = graph.op("Add", x, graph.linear(graph.attend(queries, keys, values, sound_bias), f"{name}/linear_2"))
        x = graph.feed_forward(x, layer)
    graph.outputs.append(graph.linear(graph.norm(graph.op("Gather", x, wanted), "decoder"), "decoder/projection"))
    return graph.finish()


class _Builder:
    """Each method adds nodes, and returns the names of their results."""

    def __init__(self, weights: ModelFile) -> None:
        self.outputs: list[str] = []
        self._weights = weights
        self._tensors: dict[str, NDArray[Any]] = {}
        self._width = weights.shape("decoder/embeddings/weight")[1]
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._model = helper.make_model(helper.make_graph([], "whisper", [], []), opset_imports=operators, ir_version=8)
        self._graph = self._model.graph

    def input(self, name: str = "", kind: int = TensorProto.FLOAT) -> str:
        name = name or f"input{len(self._graph.input)}"
        self._graph.input.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def constant(self, values: NDArray[Any] | list[int]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        array = np.array(values, np.int64) if isinstance(values, list) else values
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def apart(self, matrix: NDArray[np.int8]) -> str:
        name = f"matrix{len(self._tensors)}"
        self._tensors[name] = np.ascontiguousarray(matrix)
        stub = self._graph.initializer.add(name=name, data_type=TensorProto.INT8, dims=matrix.shape)
        stub.data_location = TensorProto.EXTERNAL
        stub.external_data.add(key="location", value=name)
        return name

    def floats(self, name: str) -> str:
        return self.constant(self._weights.floats(name))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name, domain = f"value{len(self._graph.node)}", "com.microsoft" if kind in _RUNTIME_OPERATORS else ""
        self._graph.node.append(helper.make_node(kind, inputs, [name], domain=domain, **attributes))
        return name

    def norm(self, x: str, name: str) -> str:
        scale, shift = self.floats(f"{name}/layer_norm/gamma"), self.floats(f"{name}/layer_norm/beta")
        return self.op("LayerNormalization", x, scale, shift)

    def linear(self, x: str, name: str) -> str:
        """In eight bits. The runtime has one scale for all of `x`, so each row is first brought to the same peak."""
        matrix, steps = self._weights.quantized(f"{name}/weight")
        peaks = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        y = self.op("DynamicQuantizeMatMul", self.op("Div", x, peaks), self.apart(matrix.T), self.constant(steps))
        y = self.op("Mul", y, peaks)
        return self.op("Add", y, self.floats(f"{name}/bias")) if f"{name}/bias" in self._weights else y

    def heads(self, x: str, count: int) -> list[str]:
        """Rows that hold `count` vectors each, as that many tensors of [head, position, HEAD_WIDTH]."""
        shape = self.constant([0, count, -1, HEAD_WIDTH])
        stacked = self.op("Transpose", self.op("Reshape", x, shape), perm=[1, 2, 0, 3])
        return [self.op("Gather", stacked, self.constant(np.array(index, np.int64))) for index in range(count)]

    def remember(self, *own: str) -> list[str]:
        joined = [self.op("Concat", self.input(), each, axis=1) for each in own]
        self.outputs += joined
        return joined

    def attend(self, queries: str, keys: str, values: str, bias: str) -> str:
        scores = self.op("FusedMatMul", queries, keys, transB=1, alpha=HEAD_WIDTH**-0.5)
        mixed = self.op("MatMul", self.op("Softmax", self.op("Add", scores, bias)), values)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), self.constant([-1, self._width]))

    def self_attention(self, x: str, layer: str, bias: str, cached: bool = False) -> str:
        name = f"{layer}/self_attention"
        queries, *own = self.heads(self.linear(self.norm(x, name), f"{name}/linear_0"), 3)
        keys, values = self.remember(*own) if cached else own
        return self.op("Add", x, self.linear(self.attend(queries, keys, values, bias), f"{name}/linear_1"))

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.op("Gelu", self.linear(self.norm(x, f"{layer}/ffn"), f"{layer}/ffn/linear_0"))
        return self.op("Add", x, self.linear(hidden, f"{layer}/ffn/linear_1"))

    def finish(self) -> Graph:
        self._graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in self.outputs)
        return Graph(self._model.SerializeToString(), self._tensors)
