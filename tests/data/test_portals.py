"""Downloads from the GDC and GEO, and files that `kgrun init` has to put together."""

import shutil
import tomllib
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from kgcore import InputError

CASES = [f"C3L-{i:05}" for i in range(60)]
STAR = "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\ttpm_unstranded\n"
MAF = "#version gdc-1.0.0\nHugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n"


@pytest.fixture(params=["2025", "2021"])
def gdc(request, write, clinical):
    """The clinical tables. Half of the living have their last contact only among the follow-ups."""
    days, dead = (clinical.months * 30).round() + 20, clinical.died == 1
    ids = pd.DataFrame({"cases.case_id": [f"u{i}" for i in range(60)], "cases.submitter_id": CASES})
    own = {
        "demographic.age_at_index": clinical.age,
        "demographic.vital_status": dead.map({True: "Dead", False: "Alive"}),
        "demographic.days_to_death": days.where(dead),
        "diagnoses.days_to_last_follow_up": days.mask(dead) - 10 * (clinical.index % 2),
    }
    visits = ids.assign(
        **{"follow_ups.days_to_follow_up": days - 5 + 5 * (clinical.index % 2), "follow_ups.bmi": clinical.albumin}
    )[~dead]
    tables = {
        "clinical": pd.concat([ids.assign(**own, **{"treatments.treatment_type": each}) for each in "AB"]),
        "follow_up": pd.concat([visits, visits.assign(**{"follow_ups.days_to_follow_up": 3})]),
        "exposure": ids[:0],
    }
    for name, table in tables.items():
        if request.param == "2021":
            table = table.rename(columns=lambda name: name.replace("cases.sub", "case_sub").rpartition(".")[2])
        write(f"gdc/{name}.tsv", table.to_csv(sep="\t", index=False, na_rep="'--"))
    return days


def test_gdc_follow_ups_give_the_last_contact(started, gdc, tmp_path):
    archive = shutil.make_archive(tmp_path / "clinical.cart", "gztar", tmp_path / "gdc")
    for files in (["gdc/follow_up.tsv", "gdc/clinical.tsv"], [archive]):
        task = started(*files).task
        assert task.patients.tolist() == CASES and task.outcome.time.tolist() == gdc.tolist()
        assert task.outcome.event.sum() == 40 and len(task.names) == 1


def test_a_gdc_cart(started, kgrun, write, gdc):
    sheet = ["File ID\tFile Name\tCase ID\tSample ID\tTissue Type"]

    def download(name, text, *cells):
        uuid = f"{len(sheet):08}-0000-0000-0000-000000000000"
        write(f"cart/{uuid}/{uuid}.{name}", text)
        sheet.append("\t".join([uuid, f"{uuid}.{name}", *cells]))

    for k, case in [*enumerate(CASES[:12]), (99, CASES[0])]:
        rows = "N_unmapped\t\t\t9\t9\t\nENSG00000182378.1_PAR_Y\tPLCXD1\tx\t0\t0\t0\n"
        rows += f"ENSG00000182378.1\tPLCXD1\tx\t{100 + k}\t1\t1\n"
        download(
            "rna_seq.augmented_star_gene_counts.tsv",
            STAR + rows,
            case,
            *((f"{case}-00", "Normal") if k == 99 else (f"{case}-01", "Tumor")),
        )
        if k < 3:
            calls = "TP53\tNonsense_Mutation\taliquot\n" if k else ""
            download("wxs.masked.maf", MAF + calls, f"{case}, {case}", f"{case}-00, {case}-01", "Normal, Tumor")
    task = started("cart", write("sheet.tsv", "\n".join(sheet)), "gdc").task
    assert task.patients.tolist() == CASES[:12] and task.matrix(["PLCXD1"])[:, 0].tolist() == [*range(100, 112)]
    np.testing.assert_equal(task.matrix(["TP53_mut"])[:4, 0], [0, 1, 1, np.nan])
    assert "sample sheet" in kgrun("init", "cart", "--force").stderr


def test_files_of_single_samples_are_one_entry(init, write, clinical):
    header = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
    files = [
        write(f"out/{each}/quant.sf", f"{header}ENST01\t9\t8\t1\t{each[1:]}\n") for each in clinical.patient_id[:4]
    ]
    others = write("c.csv", clinical), write("tx2gene.tsv", "ENST01\tENSG00000141510\tTP53\nENST02\tENSG02\tX\n")
    assert tomllib.loads(init(*files, *others))["data"][1] == {
        "path": "out",
        "files": ["*/quant.sf"],
        "genes": others[1],
    }
    assert tomllib.loads(init(*files[:2], *others))["data"][1]["files"] == ["P00/quant.sf", "P01/quant.sf"]


def test_a_series_takes_its_own_platform(started, write):
    series = (
        '!Series_title\t"x"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n!Sample_platform_id\t"GPL2"\t"GPL2"\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n7157\t1.5\t2.5\n!series_matrix_table_end\n'
    )
    platform = "#ID = probe\n#Gene Symbol = \nID\tGene Symbol\n7157\tKRAS\n"
    assert started(write("GPL2-55.txt", platform), write("GSE1_series_matrix.txt", series)).task.names.tolist() == [
        "KRAS"
    ]


def test_files_join_in_any_order(init, started, write, clinical, load):
    codes = [f"L{59 - i}x" for i in range(60)]
    lipids = pd.DataFrame(np.arange(180).reshape(3, 60) + 0.5, pd.Index(["PC a", "PC b", "PE c"], name="lipid"), codes)
    files = (
        write("z.csv", clinical[["sex", "age", "patient_id", "months", "died"]].rename(columns={"patient_id": "who"})),
        write(
            "m.csv",
            pd.DataFrame({"sample_id": codes, "subject_code": clinical.patient_id, "lot": ["u", "v"] * 30}).rename(
                columns={"subject_code": "patient"}
            ),
        ),
        write("a.csv", lipids.reset_index()),
    )
    assert len({init(*order) for order in permutations(files)}) == 1
    task = started(*files).task
    assert task.matrix(["age", "PC a"]).tolist() == [[age, k + 0.5] for k, age in enumerate(clinical.age)]


def test_a_table_waits_for_the_one_that_links_it(load, clinical, survival):
    codes = [f"L{59 - i}x" for i in range(60)]
    labs = pd.DataFrame({"id": codes, "ldh": np.arange(60) ** 2})
    link = pd.DataFrame({"id": codes, "local_id": clinical.patient_id})
    task = load(clinical, labs, link, outcome=survival).task
    assert task.matrix(["ldh"])[:, 0].tolist() == labs.ldh.tolist()


def test_a_message_tells_files_of_one_name_apart(load, write, clinical):
    files = write("x/a/data.csv", clinical), write("x/b/data.csv", "id,x\n")
    with pytest.raises(InputError, match=r"^b/data\.csv has a header"):
        load(*files)


def test_a_long_list_of_mutations_loses_its_rare_genes_before_it_is_refused(load, clinical, survival):
    rows = [*((each, "TP53") for each in clinical.patient_id[:12]), *((f"P{i:02}", f"G{i}") for i in range(60))]
    maf = pd.DataFrame(rows, columns=["sample_id", "gene"]).assign(effect="missense")
    assert len(load(clinical, maf, outcome=survival).task.names) == 64
    cohort = load(clinical, maf, outcome={**survival, "strata": "G1"}, limits={"cells": 1000})
    assert cohort.task.names.tolist() == ["TP53_mut", "age", "albumin", "sex"] and "59 genes" in " ".join(cohort.notes)
    with pytest.raises(InputError, match="60 samples × 1 genes is past the limit"):
        load(clinical, maf, limits={"cells": 50})


def test_a_filter_is_counted_before_a_list_of_mutations_becomes_a_table(load, clinical):
    rows = [(each, f"G{j}") for i, each in enumerate(clinical.patient_id) for j in range(40) if (i + j) % 3 == 0]
    maf = pd.DataFrame([*rows, ("P00", "RARE"), ("P01", "LONE")], columns=["sample_id", "gene"]).assign(
        effect="missense"
    )
    with pytest.raises(InputError, match="59 samples × 41 genes is past the limit"):
        load(clinical, maf, cohort={"drop": {"RARE_mut": [1]}}, limits={"cells": 1000})
    few = {"keep": {"patient_id": clinical.patient_id[:5].tolist()}}
    assert {"RARE_mut", "LONE_mut"} <= set(load(clinical, maf, cohort=few, limits={"cells": 1000}).task.names)
    names = load(clinical, maf, cohort={"drop": {"patient_id": ["P59"]}}, limits={"cells": 4000}).task.names
    assert "G0_mut" in names and "LONE_mut" not in names


@pytest.mark.parametrize("cohort", [{}, {"drop": {"patient_id": ["P59"]}}])
def test_a_large_list_of_mutations_may_exclude_a_gene(load, clinical, cohort):
    rows = [(each, gene) for i, each in enumerate(clinical.patient_id) for gene in (("TP53", "TTN")[i % 2], f"G{i}")]
    maf = {
        "frame": pd.DataFrame(rows, columns=["sample_id", "gene"]).assign(effect="missense"),
        "exclude": ["TTN", "G3"],
    }
    names = load(clinical, maf, cohort=cohort, limits={"cells": 1000}).task.names
    assert [name for name in names if name.endswith("_mut")] == ["TP53_mut"]
