"""An AnnData file: `obs` is the clinical table, and `X` or a layer the measurements."""

from __future__ import annotations

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from scipy import sparse

from kgcore import InputError, Settings
from kgcore.reading import Data, Source, Table, find_column

from .assays import features, guess_modality
from .files import check_shape, ending, reading
from .grid import from_frame
from .table import read_table


def accepts(source: Source[Data]) -> bool:
    return ending(source.settings.path) == ".h5ad"


def run(source: Source[Data], params: Settings) -> list[Table]:
    if find_spec("anndata") is None:
        raise InputError(f'{source.name} needs an extra: in the kgrun checkout, run pip install ".[anndata]"')
    import anndata

    data = source.settings
    source.opened.add(source.path)
    with reading(source.path, "AnnData", KeyError, TypeError, ValueError):
        backed = anndata.read_h5ad(source.path, backed="r")
        check_shape(source.name, *backed.shape)
        annotated = backed.to_memory()
        backed.file.close()
    matrix = (
        annotated.layers[find_column(data.sheet, annotated.layers, f"{source.name}, layers")]
        if data.sheet
        else annotated.X
    )
    grid = from_frame(source, annotated.obs.rename_axis("obs_names"), source.name)
    clinical = replace(source, settings=data.model_copy(update={"modality": "clinical"}))
    table = read_table(grid, clinical, data.id or "obs_names")
    if matrix is None:
        return [table]
    values = np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, float)
    genes = (
        annotated.var[find_column(data.gene, annotated.var, f"{source.name}, gene")]
        if data.gene
        else annotated.var_names
    )
    names = genes.astype(str).tolist()
    values, columns = features(names, values, guess_modality(names, values, source), source, source.name)
    return [replace(table, values=values, columns=columns, whole=True)]
