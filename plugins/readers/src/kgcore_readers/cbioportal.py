"""A cBioPortal study: a folder, or its archive."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from kgcore import InputError, Settings, nearest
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
CASE_LISTS = {"mutation": "_sequenced", "cna": "_cna"}
Meta = dict[str, str]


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


def _metas(source: Source[Data], folder: Path) -> Iterator[Meta]:
    """The meta files whose data files are there."""
    files = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}
    metas = [key_values(read_text(source, path)) for name, path in files.items() if re.match(r"meta_|.*_meta\.", name)]
    described = {meta.get("data_filename", "").lower() for meta in metas}
    for name in sorted(USUAL_FILES.keys() - described):
        metas.append(
            dict(
                zip(("genetic_alteration_type", "datatype", "stable_id"), USUAL_FILES[name], strict=True),
                data_filename=name,
            )
        )
    for meta in metas:
        name = meta.get("data_filename", "").lower()
        if path := files.get(name) or files.get(f"{name}.gz"):
            yield {
                "datatype": "",
                "stable_id": "",
                **meta,
                "path": str(path),
                "modality": MODALITIES.get(meta.get("genetic_alteration_type", ""), ""),
            }
        elif name in described and meta.get("datatype") in ("MAF", "DISCRETE") and not source.settings.profiles:
            source.notes.append(f"{source.name}: its meta files name {meta['data_filename']}, which is absent.")


def _profiles(source: Source[Data], metas: list[Meta]) -> list[Meta]:
    """By default the mutations, the discrete copy number, and the expression that is not z-scores if there is one."""
    offered = {meta["stable_id"]: meta for meta in metas[::-1] if meta["modality"] and meta["datatype"] != "SEG"}
    if (wanted := source.settings.profiles) is not None:
        for name in sorted(set(wanted) - offered.keys()):
            raise InputError(
                f"{source.name} has no profile {name}. It has {', '.join(sorted(offered)) or 'none'}.{nearest(name, offered)}"
            )
        return [offered[name] for name in dict.fromkeys(wanted)]
    ranked = sorted(
        offered.values(),
        key=lambda m: (
            m["datatype"] == "Z-SCORE",
            "v2" not in m["stable_id"],
            "seq" not in m["stable_id"],
            m["stable_id"],
        ),
    )
    usual = [
        meta for meta in ranked if (meta["modality"], meta["datatype"]) in (("mutation", "MAF"), ("cna", "DISCRETE"))
    ]
    usual += [meta for meta in ranked if meta["modality"] == "expression" and "mirna" not in meta["stable_id"].lower()]
    return sorted({meta["modality"]: meta for meta in usual[::-1]}.values(), key=lambda meta: meta["datatype"] != "MAF")


def _study(source: Source[Data], folder: Path) -> list[Table]:
    source.memo["study"] = True
    metas = list(_metas(source, folder))
    grids = {
        m["datatype"]: grid_of(source, Path(m["path"]))
        for m in metas
        if m["datatype"].endswith(("_ATTRIBUTES", "_PANEL_MATRIX"))
    }
    clinical = _clinical(source, grids.get("SAMPLE_ATTRIBUTES"), grids.get("PATIENT_ATTRIBUTES"))
    assert clinical.patients is not None
    cases = [key_values(read_text(source, path)) for path in sorted(folder.glob("case_lists/*.txt"))]
    lists, tables = panel_lists(source, folder), [clinical]
    for meta in _profiles(source, metas):
        grid, modality = grid_of(source, Path(meta["path"])), meta["modality"]
        ending = CASE_LISTS.get(modality, "\n")
        tested = next(
            (
                source.ids(c.get("case_list_ids", "").split())
                for c in cases
                if re.search(rf"(?<!linear)(?<!log2){ending}$", c.get("stable_id", ""))
            ),
            None,
        )
        panel = (
            _panel(source, grids.get("GENE_PANEL_MATRIX"), meta, clinical)
            if meta["datatype"] in ("MAF", "DISCRETE")
            else None
        )
        if modality == "mutation":
            named = [] if panel is None else panel.dropna().index
            table = read_mutations(grid, source, None, named if tested is None else tested)
            if tested is None and panel is None and not grid.preamble:
                source.notes.append(
                    f"{source.name} has no list of sequenced samples: those with no mutation count as untested."
                )
        else:
            table = read_matrix(grid, source, modality)
            if modality in ("methylation", "protein"):
                table = replace(table, columns=tuple(replace(c, name=f"{c.name}_{modality}") for c in table.columns))
        ids = table.clinical.index
        kept = ids.isin(tested) if tested is not None and modality == "cna" else ids.notna()
        assert table.values is not None
        panel = None if panel is None else panel.mask(panel.str.fullmatch("(?i)w[xeg]s.*", na=False)).reindex(ids[kept])
        values = table.values if kept.all() else table.values[kept]
        patients = clinical.patients.reindex(ids[kept])
        tables.append(
            replace(
                table,
                clinical=table.clinical[kept],
                values=values,
                patients=patients,
                panel=panel,
                panels=lists,
                whole=True,
            )
        )
    return tables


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
    owners = frame.pop("PATIENT_ID") if "PATIENT_ID" in frame else frame.index.to_series()
    owners = pd.concat([owners, people.index.difference(pd.Index(owners)).to_series()]).astype(object)
    owners = owners[~owners.index.duplicated()]
    shared = people.reindex(owners).set_axis(owners.index)
    frame = pd.concat(
        [shared, frame.drop(columns=frame.columns.intersection(people.columns)).reindex(owners.index)], axis=1
    )
    return Table(source.name, frame, patients=owners, id_name="SAMPLE_ID")


def _panel(source: Source[Data], matrix: Grid | None, meta: Meta, clinical: Table) -> pd.Series | None:
    """Sample → panel: from the panel matrix, the profile's meta file or the clinical GENE_PANEL column."""
    names = meta["stable_id"], f"{meta.get('cancer_study_identifier')}_{meta['stable_id']}"
    if matrix is not None and (column := matrix.find(*names)):
        panel = matrix.text(column).set_axis(source.ids(matrix.text(next(iter(matrix.columns)))))
        return panel[~panel.index.duplicated()]
    if "gene_panel" in meta:
        return pd.Series(meta["gene_panel"], clinical.clinical.index)
    panel = clinical.clinical.get("GENE_PANEL")
    return panel if panel is not None and panel.dtype == object else None
