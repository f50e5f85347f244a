"""A cBioPortal study: a folder, or its archive."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from kgcore import InputError, Settings
from kgcore.reading import Data, Source, Table

from .archives import download, unpack
from .files import key_values, read_text
from .grid import Grid, grid_of
from .maf import read_mutations
from .matrix import read_matrix
from .panels import panel_lists

ARCHIVES = (".tar.gz", ".tgz", ".tar")
MODALITIES = {
    "MUTATION_EXTENDED": "mutation",
    "COPY_NUMBER_ALTERATION": "cna",
    "MRNA_EXPRESSION": "expression",
    "METHYLATION": "methylation",
    "PROTEIN_LEVEL": "protein",
}
USUAL_FILES = {
    "data_clinical_patient.txt": ("CLINICAL", "PATIENT_ATTRIBUTES", ""),
    "data_clinical_sample.txt": ("CLINICAL", "SAMPLE_ATTRIBUTES", ""),
    "data_mutations.txt": ("MUTATION_EXTENDED", "MAF", "mutations"),
    "data_mutations_extended.txt": ("MUTATION_EXTENDED", "MAF", "mutations"),
    "data_cna.txt": ("COPY_NUMBER_ALTERATION", "DISCRETE", "cna"),
    "data_gene_panel_matrix.txt": ("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", ""),
}
"""What a file is when no meta file says."""
META_KEYS = ("genetic_alteration_type", "datatype", "stable_id")
CALLS = {"MAF": r"_sequenced$", "DISCRETE": r"(?<!linear)(?<!log2)_cna$"}
"""The types of profile that hold calls → the id of their case list."""


@dataclass(frozen=True)
class File:
    path: Path
    modality: str
    datatype: str
    stable_id: str
    meta: dict[str, str]


class Params(Settings):
    url: str = "https://datahub.assets.cbioportal.org"
    """Where `kgrun fetch` finds `<study>.tar.gz`."""


def accepts(source: Source[Data]) -> bool:
    return bool(source.settings.path) and (source.path.is_dir() or source.path.name.lower().endswith(ARCHIVES))


def run(source: Source[Data], params: Params) -> list[Table]:
    if source.path.is_dir():
        return _study(source, source.path)
    source.opened.add(source.path)
    with TemporaryDirectory() as folder:
        return _study(replace(source, opened=set()), unpack(source.path, Path(folder)))


def fetch(name: str, folder: Path, params: Params, progress: Callable[[str, int, int], None]) -> Path:
    """Download a study, unless the cache has it, and unpack it as `folder / name`."""
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise InputError(f"{name} is not a study id. Ids look like lung_msk_mind_2020; see cbioportal.org/datasets.")
    if (folder / name).exists():
        raise InputError(f"{folder / name} exists already. Remove it, or choose another --out.")
    archive = download(f"{params.url.rstrip('/')}/{name}.tar.gz", progress)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".") as scratch:
        try:
            return unpack(archive, Path(scratch) / name).rename(folder / name)
        except InputError:
            archive.unlink()
            raise


def _files(source: Source[Data], folder: Path) -> Iterator[File]:
    """The data files that are there, as their meta files describe them."""
    paths = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}
    metas = [key_values(read_text(source, path)) for name, path in paths.items() if re.match(r"meta_|.*_meta\.", name)]
    described = {meta["data_filename"].lower(): meta for meta in metas if "data_filename" in meta}
    usual = {name: dict(zip(META_KEYS, about, strict=True)) for name, about in USUAL_FILES.items()}
    for name, meta in (described | {name: usual[name] for name in usual if name not in described}).items():
        kind, datatype, stable_id = (meta.get(key, "") for key in META_KEYS)
        if path := paths.get(name) or paths.get(f"{name}.gz"):
            yield File(path, MODALITIES.get(kind, ""), datatype, stable_id, meta)
        elif name in described and datatype in CALLS and source.settings.profiles is None:
            source.notes.append(f"{source.name}: its meta files name {meta['data_filename']}, which is absent.")


def _profiles(source: Source[Data], files: list[File]) -> list[File]:
    """By default the mutations, the discrete copy number, and one of mRNA: RNA-seq if it can, and not z-scores."""
    offered = {file.stable_id: file for file in files[::-1] if file.modality and file.datatype != "SEG"}
    if (wanted := source.settings.profiles) is not None:
        for name in sorted(set(wanted) - offered.keys()):
            raise InputError(f"{source.name} has no profile {name}. It has {', '.join(sorted(offered)) or 'none'}.")
        return [offered[name] for name in dict.fromkeys(wanted)]
    calls = [next((file for file in files if file.datatype == datatype), None) for datatype in CALLS]
    mrna = [name for name, file in offered.items() if file.modality == "expression" and "mirna" not in name.lower()]
    mrna.sort(key=lambda name: (offered[name].datatype == "Z-SCORE", "v2" not in name, "seq" not in name, name))
    return [file for file in calls if file and file.modality] + [offered[name] for name in mrna[:1]]


def _study(source: Source[Data], folder: Path) -> list[Table]:
    files = list(_files(source, folder))

    def grid(datatype: str) -> Grid | None:
        return next((grid_of(source, file.path) for file in files if file.datatype == datatype), None)

    clinical = _clinical(source, grid("SAMPLE_ATTRIBUTES"), grid("PATIENT_ATTRIBUTES"))
    cases = [key_values(read_text(source, path)) for path in sorted(folder.glob("case_lists/*.txt"))]
    lists, tables = panel_lists(source, folder), [clinical]
    for file in _profiles(source, files):
        tested = panel = None
        if file.datatype in CALLS:
            own = [case for case in cases if re.search(CALLS[file.datatype], case.get("stable_id", ""))]
            tested = source.ids(own[0].get("case_list_ids", "").split()) if own else None
            panel = _panel(source, grid("GENE_PANEL_MATRIX"), file, clinical)
        table = _profile(source, file, tested, panel)
        ids = table.clinical.index
        owners = None if clinical.patients is None else clinical.patients.reindex(ids)
        panel = None if panel is None else panel.reindex(ids)
        tables.append(replace(table, patients=owners, panel=panel, panels=lists, whole=True))
    return tables


def _profile(source: Source[Data], file: File, tested: pd.Index | None, panel: pd.Series | None) -> Table:
    """The case list says who was tested; without one, a panel does, or for mutations a row."""
    grid = grid_of(source, file.path)
    if file.modality == "mutation":
        if tested is None and panel is None and not grid.preamble:
            source.notes.append(f"{source.name} lists no sequenced samples: any with no row count as untested.")
        on_a_panel = [] if panel is None else panel.dropna().index
        return read_mutations(grid, source, None, {}, on_a_panel if tested is None else tested)
    table = read_matrix(grid, source, file.modality)
    if file.modality in ("methylation", "protein"):
        return replace(table, columns=tuple(replace(c, name=f"{c.name}_{file.modality}") for c in table.columns))
    if tested is None or table.values is None:
        return table
    kept = table.clinical.index.isin(tested)
    return replace(table, clinical=table.clinical[kept], values=table.values[kept])


def _keyed(source: Source[Data], grid: Grid, key: str) -> pd.DataFrame:
    if not (found := grid.find(key)):
        raise InputError(f"{grid.name} has no column {key}.")
    frame = grid.frame([name for name in grid.columns if name != found], [grid.find("PATIENT_ID") or ""])
    frame = frame.set_axis(source.ids(grid.text(found))).rename(
        columns=lambda name: name.upper() if name.upper() == "PATIENT_ID" else name
    )
    frame = frame[frame.index.notna()]
    for repeated in frame.index[frame.index.duplicated()]:
        raise InputError(f"{grid.name}: {key} {repeated} has more than one row.")
    return frame


def _clinical(source: Source[Data], samples: Grid | None, patients: Grid | None) -> Table:
    """A row for each sample, and one for each patient who has none."""
    if samples is None and patients is None:
        raise InputError(
            f"{source.name} is not a cBioPortal study: it has no data_clinical_sample.txt or meta file for one."
        )
    people = pd.DataFrame() if patients is None else _keyed(source, patients, "PATIENT_ID")
    frame = pd.DataFrame({"PATIENT_ID": []}, dtype=object) if samples is None else _keyed(source, samples, "SAMPLE_ID")
    owners = frame["PATIENT_ID"] if "PATIENT_ID" in frame else frame.index.to_series()
    owners = pd.concat([owners, people.index.difference(pd.Index(owners)).to_series()]).astype(object)
    owners = owners[~owners.index.duplicated()]
    shared = people.reindex(owners).set_axis(owners.index)
    frame = pd.concat(
        [shared, frame.drop(columns=frame.columns.intersection(people.columns)).reindex(owners.index)], axis=1
    )
    return Table(source.name, frame.assign(PATIENT_ID=owners), patients=owners, id_name="SAMPLE_ID")


def _panel(source: Source[Data], matrix: Grid | None, file: File, clinical: Table) -> pd.Series | None:
    """Sample → panel: from the panel matrix, the profile's meta file or the clinical GENE_PANEL column."""
    names = file.stable_id, f"{file.meta.get('cancer_study_identifier')}_{file.stable_id}"
    if matrix is not None and (column := matrix.find(*names)):
        panel = matrix.text(column).set_axis(source.ids(matrix.text(next(iter(matrix.columns)))))
        return panel[~panel.index.duplicated()]
    if "gene_panel" in file.meta:
        return pd.Series(file.meta["gene_panel"], clinical.clinical.index)
    panel = clinical.clinical.get("GENE_PANEL")
    return panel if panel is not None and panel.dtype == object else None
