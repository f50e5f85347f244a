"""The CPU seconds that large inputs take to be read and to become a cohort, beside a library that only parses them.

Run: python benchmarks/reading.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import rdata
from measure import seconds
from pyarrow import csv
from tables import header, row

from kgcore import Config, load_cohort
from kgcore.reading import Data, Prior, Source, read

OUTCOME = {"time": "months", "event": "died"}
rng = np.random.default_rng(0)


def names(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{i}" for i in range(count)])


def patients(count: int) -> dict[str, np.ndarray]:
    return {"id": names("S", count), "months": rng.exponential(20, count).round(1), "died": rng.integers(0, 2, count)}


def numbers(columns: np.ndarray, rows: int) -> dict[str, np.ndarray]:
    return dict(zip(columns, rng.normal(8, 2, (len(columns), rows)).round(4), strict=True))


def mutations(samples: int, rows: int) -> dict[str, np.ndarray]:
    return {
        "Hugo_Symbol": rng.choice(names("G", 500), rows),
        "Tumor_Sample_Barcode": rng.choice(names("S", samples), rows),
        "Variant_Classification": rng.choice(["Silent", "Missense_Mutation"], rows),
    }


def edges(rows: int) -> dict[str, np.ndarray]:
    return {"gene_a": rng.choice(names("G", 20_000), rows), "gene_b": rng.choice(names("G", 20_000), rows)}


CASES = {  # the table, and how many patients a separate clinical file holds
    "20,000 genes × 1,000 samples": (lambda: {"gene": names("G", 20_000), **numbers(names("S", 1000), 20_000)}, 1000),
    "1,000 samples × 20,000 genes": (lambda: {"id": names("S", 1000), **numbers(names("G", 20_000), 1000)}, 1000),
    "The same, with the outcome inside": (lambda: {**patients(1000), **numbers(names("f_", 20_000), 1000)}, 0),
    "100,000 patients × 200 columns": (lambda: {**patients(100_000), **numbers(names("f_", 200), 100_000)}, 0),
    "MAF: 1,000,000 rows, 50,000 samples": (lambda: mutations(50_000, 1_000_000), 50_000),
    "Network: 2,000,000 edges": (lambda: edges(2_000_000), None),
}


def write(table: dict[str, np.ndarray], path: Path) -> str:
    csv.write_csv(pa.table(table), path, csv.WriteOptions(quoting_style="none", batch_size=100_000))
    return str(path)


def prepare(case: str, folder: Path) -> tuple[str, Config]:
    make, count = CASES[case]
    path = write(make(), folder / "input.csv")
    if count is None:
        return path, Config(prior=[{"path": path}])
    clinical = [{"path": write(patients(count), folder / "clinical.csv"), "id": "id"}] if count else []
    return path, Config(data=[*clinical, {"path": path}], outcome=OUTCOME)


def trial(count: int) -> pd.DataFrame:
    words = {f"w_{j}": rng.choice(["low", "middle", "high"], count) for j in range(10)}
    return pd.DataFrame({**patients(count), **words, **numbers(names("f_", 40), count)}).rename(columns=str)


def container(name: str, save, library):
    def prepare(folder: Path):
        save(trial(100_000), folder / name)
        return name, lambda: library(folder / name)

    return prepare


def save_rds(frame: pd.DataFrame, path: Path) -> None:
    rdata.write_rds(path, frame[:20_000])


def adam(folder: Path):
    rows = trial(20_000).rename(columns={"id": "USUBJID", "months": "AVAL", "died": "CNSR"})
    pyreadstat.write_xport(pd.concat(rows.assign(PARAMCD=code) for code in names("P", 5)), folder / "adtte.xpt")
    return "adtte.xpt", lambda: pyreadstat.read_xport(folder / "adtte.xpt")


def redcap(folder: Path):
    rows = trial(50_000).assign(form_complete=2)
    events = pd.concat(rows.assign(redcap_event_name=event) for event in ("baseline_arm_1", "month_6_arm_1"))
    events.to_csv(folder / "export.csv", index=False)
    return "export.csv", lambda: pd.read_csv(folder / "export.csv")


def star(folder: Path):
    genes = {
        "gene_id": names("ENSG", 60_000),
        "gene_name": names("G", 60_000),
        "gene_type": ["protein_coding"] * 60_000,
    }
    rows = pd.DataFrame({**genes, "unstranded": rng.poisson(99, 60_000), **numbers(names("f_", 5), 60_000)})
    text = rows.to_csv(sep="\t", index=False)
    (folder / "cart").mkdir()
    for sample in names("S", 100):
        (folder / "cart" / f"{sample}.tsv").write_text(text)
    return "cart", lambda: pd.concat(
        [pd.read_table(path, index_col=0).unstranded for path in folder.glob("cart/*")], axis=1
    )


def vcf(folder: Path, count: int = 100_000):
    terms = rng.choice(["intron_variant", "synonymous_variant", "missense_variant"], count, p=[0.6, 0.2, 0.2])
    effects = zip(terms, rng.choice(names("G", 15_000), count), strict=True)
    info = [
        "DP=99;ANN=" + ",".join([f"T|{term}|LOW|{gene}|ENSG1|transcript|ENST1|c.1A>T||||"] * 4)
        for term, gene in effects
    ]
    fixed = {"#CHROM": 1, "POS": range(count), "ID": ".", "REF": "A", "ALT": "T", "QUAL": 9, "FILTER": "PASS"}
    calls = {name: rng.choice(["0/0:30,0:30", "0/1:15,15:30"], count, p=[0.95, 0.05]) for name in names("S", 100)}
    pd.DataFrame({**fixed, "INFO": info, "FORMAT": "GT:AD:DP", **calls}).to_csv(folder / "x.vcf", sep="\t", index=False)
    return "x.vcf", lambda: pd.read_table(folder / "x.vcf")


def annovar(folder: Path, count: int = 500_000):
    rows = {
        "Tumor_Sample_Barcode": rng.choice(names("S", 1000), count),
        "Start": rng.integers(1, 10**8, count),
        "Func.refGene": rng.choice(["exonic", "intronic", "UTR3"], count),
        "Gene.refGene": rng.choice(names("G", 15_000), count),
        "ExonicFunc.refGene": rng.choice(["nonsynonymous SNV", "synonymous SNV"], count),
    }
    write({**rows, **numbers(names("f_", 15), count)}, folder / "x.csv")
    return "x.csv", lambda: pd.read_csv(folder / "x.csv")


def long_rows(folder: Path):
    rows = {"sample": names("S", 200).repeat(5000), "gene": np.tile(names("G", 5000), 200)}
    write({**rows, **numbers(["tpm"], 1_000_000)}, folder / "x.csv")
    return "x.csv", lambda: pd.read_csv(folder / "x.csv").pivot(index="sample", columns="gene", values="tpm")


READERS = {  # each writes its input, and gives its name and the library's own reading of it
    "SAS transport, against pyreadstat": container("x.xpt", pyreadstat.write_xport, pyreadstat.read_xport),
    "Stata, against pyreadstat": container("x.dta", pyreadstat.write_dta, pyreadstat.read_dta),
    "SPSS, against pyreadstat": container("x.sav", pyreadstat.write_sav, pyreadstat.read_sav),
    "R, against rdata": container("x.rds", save_rds, rdata.read_rds),
    "ADTTE with 5 parameters, against pyreadstat": adam,
    "REDCap, against pandas": redcap,
    "100 files of STAR counts, against pandas": star,
    "VCF of 100 samples, against pandas": vcf,
    "ANNOVAR, 500,000 rows, against pandas": annovar,
    "A row for each of 200 samples and 5,000 genes, against pandas": long_rows,
}


def read_entry(entry: Data | Prior, folder: Path = Path()) -> None:
    read(Source(entry, folder), "tables" if isinstance(entry, Data) else "network", {})


def cohorts() -> None:
    header("Input", "MB", "The reader", "`load_cohort`", "`pandas.read_csv`")
    for case in CASES:
        with TemporaryDirectory() as folder:
            path, config = prepare(case, Path(folder))
            last = [*config.data, *config.priors][-1]
            times = seconds(read_entry, last), seconds(load_cohort, config), seconds(pd.read_csv, path)
            row(case, f"{Path(path).stat().st_size / 1e6:.0f}", *(f"{each:.1f}" for each in times))


def readers() -> None:
    header("Input", "The reader", "Its library", "Ratio")
    for case, write_input in READERS.items():
        with TemporaryDirectory() as folder:
            name, library = write_input(Path(folder))
            ours, theirs = seconds(read_entry, Data(path=name), Path(folder)), seconds(library)
            row(case, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    cohorts()
    readers()
