"""The public cohorts, against values from R 4.2.2 with survival 3.5-3."""

from functools import cache

import numpy as np
import pytest

from kgcore import load_cohort, load_config
from kgcore.stats import effects

LUNG_LEAKS = (
    "OS_INT DEATH_DATE PFS_DATE PFS_MONTHS PFS_STATUS DRUG_LAST_ADMIN BOR DCR SO_COMMENTS MSK_SLIDE_ID GENE_PANEL"
)
COHORTS = {  # samples, events, columns that must be features, and columns that must not
    "lung_msk_mind_2020": (246, 151, "ALBUMIN DNLR PACK_YEARS STK11_mut CDKN2A_cna", LUNG_LEAKS),
    "lung_luad": (168, 107, "ALBUMIN", LUNG_LEAKS),
    "lung_msk_mind_2020_webexport": (246, 151, "Albumin", "BOR Status"),
    "tmb_mskcc_2018": (1661, 832, "TMB_NONSYNONYMOUS TERT_mut", "GENE_PANEL"),
    "nsclc_pd1_msk_2018": (240, 198, "PDL1_SCORE", "DURABLE_CLINICAL_BENEFIT"),
    "brca_metabric": (1980, 1143, "NPI ER_STATUS TP53_mut", "VITAL_STATUS"),
    "metabric_expression_489": (1904, 1103, "brca1 TP53_mut pr_status", "death_from_cancer"),
    "laml_tcga": (188, 122, "AGE", "OTHER_PATIENT_ID INITIAL_PATHOLOGIC_DX_YEAR"),
    "laml_tcga_pan_can_atlas_2018": (186, 120, "ANEUPLOIDY_SCORE", "DSS_STATUS"),
    "laml_maftools": (188, 122, "FAB_classification", ""),
    "laml_expression_500": (
        170,
        111,
        "NKX2-3 NPM1_mut WBC",
        "DFS_MONTHS DFS_STATUS INDUCTION TRANSPLANT_TYPE DARK_ZONE_STAT",
    ),
    "beataml2": (535, 302, "FLT3-ITD", "causeOfDeath responseToInductionTx currentStage cumulativeChemo karyotype"),
    "oak": (850, 755, "btmb", "OS OS.CNSR BCOR"),
    "poplar": (287, 254, "btmb", "OS OS.CNSR BCOR"),
    "oak_poplar_btmb": (1137, 1009, "PRIORTXC KMT2D_mut", "OS OS.CNSR BCOR"),
    "bladder_imvigor210_panel": (168, 42, "CD274 TMB_perMb", "recist response survival_time_os event_occurred_os"),
    "brca_tcga_paired_normal": (226, 113, "A2M", "patient"),
    "melanoma_nivolumab_gse91061": (49, 10, "PDCD1", "responder"),
    "uc_infliximab_13_genes": (46, 20, "CLDN2", "title"),
}


@pytest.fixture(scope="module")
def example(data, examples):
    return cache(lambda name, *changes: load_cohort(load_config(examples / f"{name}.toml", changes)))


@pytest.mark.parametrize("name", COHORTS)
def test_every_example_loads_without_leaks(example, name):
    samples, events, features, leaks = COHORTS[name]
    cohort = example(name)
    assert (len(cohort.task), cohort.task.outcome.event.sum()) == (samples, events)
    assert cohort.read == len(set(cohort.task.patients)) + sum(cohort.excluded.values())
    assert set(features.split()) <= set(cohort.task.names) and set(leaks.split()) <= set(cohort.left_out["column"])


def compared(task, feature, cut=0):
    values = task.matrix([feature])
    return effects(task.outcome, np.where(np.isnan(values), np.nan, values > cut)).iloc[0]


@pytest.mark.parametrize(
    ("name", "feature", "cut", "expected"),
    [
        ("laml_tcga", "TP53_mut", 0, (14, 14, 172, 106, 3.48961, 1.96524, 6.19638, 7.235e-6)),
        ("laml_tcga", "AGE", 58, (92, 74, 96, 48, 3.03954, 2.09317, 4.41379, 1.11198e-9)),
        ("beataml2", "TP53_mut", 0, (51, 47, 484, 255, 3.53208, 2.56534, 4.86314, 1.67724e-16)),
        ("lung_msk_mind_2020", "STK11_mut", 0, (51, 45, 195, 106, 2.3583, 1.65737, 3.35568, 9.23323e-7)),
    ],
)
def test_effects_agree_with_r(example, name, feature, cut, expected):
    row = compared(example(name).task, feature, cut)
    keys = ["n", "events", "n_other", "events_other", "effect", "effect_low", "effect_high", "p"]
    assert row[keys].tolist() == pytest.approx(expected, rel=1e-5, abs=0)


def test_delayed_entry_on_the_age_scale(example):
    task = example("lung_msk_mind_2020", "outcome.time=FOLLOW_UP_DATE", "outcome.entry=DRUG_START").task
    row = compared(task, "ALBUMIN", 3.8)
    assert [row.effect, row.effect_low, row.effect_high] == pytest.approx([0.385263, 0.263611, 0.563057], rel=1e-5)


@pytest.mark.parametrize("changes", [(), ("data.1.panels=[]",)], ids=["listed", "inferred"])
def test_panels(example, changes):
    values = example("tmb_mskcc_2018", *changes).task.matrix(["ZFHX3_mut", "PREX2_mut", "KMT2D_mut"])
    assert np.isfinite(values).sum(0).tolist() == [1431, 430, 1661] and np.nansum(values, 0).tolist() == [115, 42, 235]


def test_only_evaluable_trial_patients_were_tested(example):
    tasks = [example(name).task for name in ("oak", "poplar")]
    assert [np.isfinite(task.matrix(["TP53_mut"])).sum() for task in tasks] == [642, 211]


def test_a_study_and_a_maf_with_a_table_give_the_same_carriers(example, data, load):
    def carriers(cohort):
        return set(cohort.task.patients[cohort.task.matrix(["TP53_mut"])[:, 0] == 1])

    folder, study = data / "laml_tcga", carriers(example("laml_tcga"))
    maf = {"path": str(folder / "data_mutations.txt"), "id_pattern": "^.{12}"}
    table = str(folder / "data_clinical_patient.txt")
    assert carriers(load(table, maf, outcome={"time": "OS_MONTHS", "event": "OS_STATUS"})) == study
    # maftools ships other calls: it lacks 2857's splice variant, and upgrades 2838's silent T125= to a splice site.
    assert carriers(example("laml_maftools")) ^ study == {"TCGA-AB-2838", "TCGA-AB-2857"}


@pytest.mark.parametrize(
    ("path", "genes", "edges"),
    [
        ("interactome_string/string_edges.tsv.gz", None, 156_186),
        (
            "interactome_barabasi_2017/HumanInteractome_v2017.csv.gz",
            "interactome_2019_merged_protAnnots.csv.gz",
            349_448,
        ),
        ("hetionet_parts/edges-5k.sif.gz", "hetionet-v1.0-nodes.tsv.gz", 99_676),
    ],
)
def test_networks(data, load, path, genes, edges):
    prior = {"path": str(data / path), "genes": genes and str((data / path).with_name(genes))}
    (graph,) = load(prior=[prior]).task.priors.values()
    assert "TP53" in graph.index and 0.995 * edges <= len(graph.source) <= edges  # a few meet under one symbol


@pytest.mark.parametrize("name", ["lung_msk_mind_2020", "nsclc_pd1_msk_2018"])
def test_without_panel_lists_no_untested_gene_is_wild_type(example, name):
    listed, inferred = example(name).task, example(name, "data.1.panels=[]").task
    names = listed.names.intersection(inferred.names)
    untested = np.isnan(listed.matrix(names))
    assert untested.sum() > 1000 and np.isnan(inferred.matrix(names)[untested]).all()
