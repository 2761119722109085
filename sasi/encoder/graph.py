"""Writes a BERT-like encoder as an ONNX graph: token ids in, one layer's states out.

Products are taken in 8-bit integers. Each token is scaled by itself and nothing is padded,
so no vector depends on the other texts of its batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from scipy.special import ndtr, softmax
from tokenizers import Tokenizer

from sasi.encoder.files import EncoderFiles, Weights
from sasi.progress import track

_WORDS, _PLACES, _TYPES = (
    f"embeddings.{kind}_embeddings.weight" for kind in ("word", "position", "token_type")
)
_FIRST_NORM = "embeddings.LayerNorm"
# A layer's query, key, value, their mixing, a norm, the two feed-forward steps and a norm.
_BERT_LAYER = [
    f"encoder.layer.{{}}.{part}"
    for part in (
        *("attention.self.query", "attention.self.key", "attention.self.value"),
        *("attention.output.dense", "attention.output.LayerNorm"),
        *("intermediate.dense", "output.dense", "output.LayerNorm"),
    )
]
_DISTILBERT_LAYER = [
    f"transformer.layer.{{}}.{part}"
    for part in (
        *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        *("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
    )
]
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_FUSED = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_LOWEST_GELU = -0.17
_GELU_ZERO = 16  # the byte that stands for 0 after GELU, which is never far below it
_SAMPLE = (
    "Oh great, it broke after two days. The battery lasts about nine hours, and the screen is "
    "bright enough to read outside. why would ANYONE buy this??? lol I ordered 3 for $19.99 (free "
    "shipping) and my kids love them! She said that the government's plan would never work."
)

ChannelMaxima = dict[str, np.ndarray]  # by the part that reads them, each channel's largest value


@dataclass
class EncoderLayout:
    """What the graph needs of a config. The names are in the order that checksums rely on."""

    embeddings: list[str]
    layers: list[list[str]]
    heads: int
    epsilon: float
    first_place: int
    positions: int

    def names(self) -> list[str]:
        parts = [part for layer in self.layers for part in layer]
        return self.embeddings + [f"{part}.{end}" for part in parts for end in ("weight", "bias")]


def layout_of(files: EncoderFiles) -> EncoderLayout | None:
    """None for an encoder that only transformers can run."""
    config = files.config
    kind = config.get("model_type")
    if (
        kind not in ("bert", "distilbert", *_ROBERTAS)
        or config.get("hidden_act", config.get("activation", "gelu")) != "gelu"
        or config.get("position_embedding_type", "absolute") != "absolute"
        or config.get("is_decoder")
        or not files.has_plain_files()
    ):
        return None
    norm = f"{_FIRST_NORM}.weight", f"{_FIRST_NORM}.bias"
    embeddings, first = [_WORDS, _PLACES, _TYPES, *norm], 0
    if kind == "distilbert":
        embeddings.remove(_TYPES)
        parts, depth, heads = _DISTILBERT_LAYER, config["n_layers"], config["n_heads"]
    else:
        parts, depth, heads = (
            _BERT_LAYER,
            config["num_hidden_layers"],
            config["num_attention_heads"],
        )
    if kind in _ROBERTAS:
        embeddings, first = [_WORDS, _TYPES, *norm, _PLACES], config["pad_token_id"] + 1
    layers = [[part.format(n) for part in parts] for n in range(files.layer(depth))]
    epsilon = config.get("layer_norm_eps", 1e-12)
    return EncoderLayout(
        embeddings, layers, heads, epsilon, first, config["max_position_embeddings"] - first
    )


def _places(weights: Weights, layout: EncoderLayout) -> np.ndarray:
    places = weights.read(_PLACES, layout.first_place)
    return places + weights.read(_TYPES)[0] if _TYPES in weights else places


def _channel_maxima(weights: Weights, layout: EncoderLayout, ids: list[int]) -> ChannelMaxima:
    """Read one text in float32, and note how large each channel gets after each norm."""

    def linear(x: np.ndarray, part: str) -> np.ndarray:
        return x @ weights.matrix(part) + weights.bias(part)

    def normed(x: np.ndarray, part: str) -> np.ndarray:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + layout.epsilon)
        return x * weights.matrix(part) + weights.bias(part)

    words = np.vstack([weights.read(_WORDS, word, word + 1) for word in ids])
    x = normed(words + _places(weights, layout)[: len(ids)], _FIRST_NORM)
    maxima = {}
    for *projections, mix, norm, up, down, last_norm in layout.layers:
        maxima[projections[0]] = np.abs(x).max(axis=0)
        q, k, v = (np.stack(np.hsplit(linear(x, part), layout.heads)) for part in projections)
        attended = softmax(q @ k.mT / q.shape[-1] ** 0.5, axis=-1) @ v
        x = normed(x + linear(np.hstack(attended), mix), norm)
        maxima[up] = np.abs(x).max(axis=0)
        wide = linear(x, up)
        x = normed(x + linear(wide * ndtr(wide), down), last_norm)
    return maxima


def _smoothing(largest: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """What to divide each channel by, and multiply its weights by (SmoothQuant, Xiao et al. 2023).

    A few of RoBERTa's channels are fifty times the rest, and would leave those two or three bits.
    """
    strength = np.sqrt(np.square(matrix).mean(axis=1))
    return np.sqrt((largest + 1e-3) / (strength + 1e-5)).astype("f4")


def quantise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An inputs x outputs matrix as int8, and each column's scale.

    A CPU without VNNI adds the products of neighbouring rows in 16 bits, which would saturate.
    So two neighbours together stay within 128, and 255 x 128 fits.
    """
    pairs = np.add.reduceat(matrix, np.arange(0, len(matrix), 2))
    largest = np.maximum(np.abs(matrix).max(axis=0), np.abs(pairs).max(axis=0))
    scale = np.maximum(largest / 127, 1e-12).astype("f4")
    return np.rint(matrix / scale).astype("i1"), scale


class _Graph:
    """Nodes are kept in memory; large tensors go straight to the data file."""

    def __init__(
        self, weights: Weights, layout: EncoderLayout, data: IO[bytes], maxima: ChannelMaxima | None
    ) -> None:
        self.weights, self.layout, self.data = weights, layout, data
        self.exact, self.maxima = maxima is None, maxima or {}
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value: np.ndarray | np.generic) -> str:
        if value.ndim == 2:
            return self.stored([np.asarray(value)], value.shape, value.dtype)
        self.tensors.append(numpy_helper.from_array(np.asarray(value), f"t{len(self.tensors)}"))
        return self.tensors[-1].name

    def stored(self, blocks: Iterable[np.ndarray], shape: Iterable[int], dtype: np.dtype) -> str:
        self.data.write(bytes(-self.data.tell() % 4096))
        start = self.data.tell()
        self.data.writelines(block.astype(dtype).tobytes() for block in blocks)
        tensor = TensorProto(
            name=f"t{len(self.tensors)}",
            dims=shape,
            data_type=helper.np_dtype_to_tensor_dtype(dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": "weights", "offset": start, "length": self.data.tell() - start}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return tensor.name

    def embed(self) -> tuple[str, str]:
        """A row for each token of the batch, and the shape that parts them into texts again."""
        weights, kind = self.weights, np.dtype("f4" if self.exact else "f2")
        table = self.stored(weights.blocks(_WORDS), weights.shape(_WORDS), kind)
        words = self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)
        length = self.op("Shape", "ids", start=1)
        places = self.op("Slice", _places(weights, self.layout), np.array([0]), length)
        x = self.norm(self.op("Add", words, places), _FIRST_NORM)
        return self.op("Flatten", x, axis=2), self.op("Shape", x)

    def multiply(self, x: str, *parts: str, after_gelu: bool = False) -> list[str]:
        """x times each part's matrix, without its bias."""
        matrices = [self.weights.matrix(part) for part in parts]
        if self.exact:
            return [self.op("MatMul", x, matrix) for matrix in matrices]
        if parts[0] in self.maxima:
            smoothing = _smoothing(self.maxima[parts[0]], np.hstack(matrices))
            x, matrices = (
                self.op("Mul", x, 1 / smoothing),
                [m * smoothing[:, None] for m in matrices],
            )
        zero, least = (_GELU_ZERO, -_LOWEST_GELU / _GELU_ZERO) if after_gelu else (128, 1e-12)
        last = np.array([1])
        largest = self.op("ReduceMax", x if after_gelu else self.op("Abs", x), last, keepdims=0)
        steps = self.op("Max", self.op("Div", largest, np.float32(255 - zero)), np.float32(least))
        zeros = self.op("Expand", np.uint8(zero), self.op("Shape", steps))
        whole = self.op("QuantizeLinear", x, steps, zeros, axis=0, domain=_FUSED)
        steps = self.op("Unsqueeze", steps, last)
        return [
            self.op("MatMulIntegerToFloat", whole, m, steps, scale, np.uint8(zero), domain=_FUSED)
            for m, scale in map(quantise, matrices)
        ]

    def norm(self, x: str, part: str) -> str:
        scale, shift = self.weights.matrix(part), self.weights.bias(part)
        return self.op("LayerNormalization", x, scale, shift, epsilon=self.layout.epsilon)

    def layer(self, x: str, by_text: str, parts: list[str]) -> str:
        query, key, value, mix, norm, up, down, last_norm = parts
        bias, heads = self.weights.bias, self.layout.heads
        q, k, v = self.multiply(x, query, key, value)
        # The keys' bias cancels in the softmax, and the values' passes through it unchanged.
        q, mix_bias = self.op("Add", q, bias(query)), bias(value) @ self.weights.matrix(mix)
        q, k, v = (self.op("Reshape", rows, by_text) for rows in (q, k, v))
        attended = self.op("Attention", q, k, v, q_num_heads=heads, kv_num_heads=heads)
        [mixed] = self.multiply(self.op("Reshape", attended, np.array([-1, len(mix_bias)])), mix)
        x = self.norm(self.op("Add", self.op("Add", mixed, mix_bias + bias(mix)), x), norm)
        wide = self.op("BiasGelu", *self.multiply(x, up), bias(up), domain=_FUSED)
        [narrow] = self.multiply(wide, down, after_gelu=True)
        return self.norm(self.op("Add", self.op("Add", narrow, bias(down)), x), last_norm)


def write_graph(
    weights: Weights, layout: EncoderLayout, tokeniser: Tokenizer, folder: Path, exact: bool
) -> None:
    """Write graph.onnx and weights into the folder. `exact` keeps everything in float32."""
    maxima = None if exact else _channel_maxima(weights, layout, tokeniser.encode(_SAMPLE).ids)
    with (folder / "weights").open("wb") as data:
        graph = _Graph(weights, layout, data, maxima)
        x, by_text = graph.embed()
        for parts in track(layout.layers, "Preparing the encoder", len(layout.layers)):
            x = graph.layer(x, by_text, parts)
        x = graph.op("Reshape", x, by_text)
    ids = helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])
    states = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [ids], [states], graph.tensors),
        opset_imports=[helper.make_opsetid("", 23), helper.make_opsetid(_FUSED, 1)],
        ir_version=11,
    )
    (folder / "graph.onnx").write_bytes(model.SerializeToString())
