"""Speaker models for the engine `fused`: a copy of CAM++, and toys. None is for users."""

import hashlib
import os
import shelve
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from voiceline.dsp.engines.base import Neighbour
from voiceline.dsp.engines.fused.network import BANDS, Network

EXPORTED = Path(os.environ.get("CAMPP", Path(sys.prefix, "campp/campp.onnx")))
"""Where CI has scripts/export_campp put it."""

KEPT = Path(tempfile.gettempdir(), "voiceline-embeddings")


def toy_model(path, seed=0, *, feed="x", output="embedding", bands=BANDS, frames="frames", gain=1):
    """A real ONNX network that knows a little of voices: how far mixtures of the bands swing."""
    mixing = gain * np.random.default_rng(seed).normal(size=(bands, 48))
    nodes = [
        helper.make_node("MatMul", [feed, "mixing"], ["mixed"]),
        helper.make_node("ReduceL2", ["mixed"], ["swing"], axes=[1], keepdims=0),
        helper.make_node("Log", ["swing"], ["level"]),
        helper.make_node("ReduceMean", ["level"], ["mean"], axes=[1]),
        helper.make_node("Sub", ["level", "mean"], [output]),
    ]
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info(feed, TensorProto.FLOAT, [1, frames, bands])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, 48])],
        [numpy_helper.from_array(mixing.astype(np.float32), "mixing")],
    )
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


class Remembering(Network):
    """Keeps every embedding on disk, since a new fit of our own engines changes none."""

    def run(self, bands):
        kept, key = _shelf(self.path), hashlib.sha1(bands.tobytes()).hexdigest()
        if key not in kept:
            kept[key] = super().run(bands)
        return kept[key]


@cache
def _shelf(path):
    KEPT.mkdir(0o700, exist_ok=True)
    return shelve.open(KEPT / hashlib.sha1(path.read_bytes()).hexdigest())


class Once:
    """One of our engines, which does each thing once however many weights it is joined with."""

    def __init__(self, engine):
        self.engine, self.done = engine, {}

    def __getattr__(self, name):
        def method(*arguments):
            if (key := (name, _identity(arguments))) not in self.done:
                # The arguments are kept, so that no other object gets their ids.
                self.done[key] = getattr(self.engine, name)(*arguments), arguments
            return self.done[key][0]

        return method if callable(found := getattr(self.engine, name)) else found


def _identity(value):
    if isinstance(value, Neighbour):
        return id(value.template)
    if type(value) in (list, tuple):
        return tuple(map(_identity, value))
    return value if isinstance(value, str | bytes | int) else id(value)
