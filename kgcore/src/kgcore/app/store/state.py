"""Fitted state as JSON beside plain arrays. Opening a run never unpickles anything."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ...contracts.cohort import Schema
from ...contracts.encoder import Encoder
from ...contracts.errors import RunError
from ...contracts.graph import Graph
from ...contracts.likelihood import Link
from ...contracts.markers import Markers
from ...contracts.score import Score
from ...contracts.signature import Signature
from ...contracts.task import Column
from ...engine.model import FittedStep, Frozen, Model

RECORDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Frozen, Schema, Column, Model, FittedStep, Markers, Signature, Score, Encoder, Link, Graph)
}


def pack(value: Any, arrays: dict[int, tuple[str, Any]]) -> Any:
    """A JSON value in which every object has one key that says what it is. Arrays go to `arrays`, each once."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [pack(each, arrays) for each in value]
    if isinstance(value, tuple):
        return {"tuple": pack(list(value), arrays)}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"dict": {key: pack(each, arrays) for key, each in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype != object:
        return {"array": arrays.setdefault(id(value), (f"a{len(arrays)}", value))[0]}
    if sparse.issparse(value):
        csr = sparse.csr_array(value)
        return {"sparse": pack([csr.data, csr.indices, csr.indptr, csr.shape], arrays)}
    if (kind := Graph if isinstance(value, Graph) else type(value)) in RECORDS.values():
        return {kind.__name__: {f.name: pack(getattr(value, f.name), arrays) for f in fields(value)}}
    raise RunError(
        f"A plugin's state holds a {type(value).__name__} that cannot be saved. "
        "Keep JSON values (with text keys) and NumPy arrays of numbers or text."
    )


def unpack(packed: Any, arrays: Mapping[str, Any]) -> Any:
    """The inverse of `pack`."""
    if isinstance(packed, list):
        return [unpack(each, arrays) for each in packed]
    if not isinstance(packed, dict):
        return packed
    ((kind, body),) = packed.items()
    match kind:
        case "float":
            return float(body)
        case "tuple":
            return tuple(unpack(body, arrays))
        case "array":
            return arrays[body]
        case "sparse":
            *parts, shape = unpack(body, arrays)
            return sparse.csr_array(tuple(parts), shape=shape)
    entries = {key: unpack(each, arrays) for key, each in body.items()}
    return entries if kind == "dict" else RECORDS[kind](**entries)


def save_state(value: Any, folder: Path) -> None:
    """Write `state.json` and `arrays.npz`."""
    arrays: dict[int, tuple[str, Any]] = {}
    packed = pack(value, arrays)
    folder.mkdir(exist_ok=True)
    (folder / "state.json").write_text(json.dumps(packed), encoding="utf-8")
    np.savez(folder / "arrays.npz", **dict(arrays.values()))


def load_state(folder: Path) -> Any:
    """What `save_state` wrote."""
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
        return unpack(json.loads((folder / "state.json").read_text(encoding="utf-8")), dict(arrays))
