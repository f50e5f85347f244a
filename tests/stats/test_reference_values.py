"""Values from R 4.2.2 with survival 3.5-3, on public cohorts read here with pandas alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from kgcore import Survival, stats


def like_r(*values):
    return pytest.approx(values, rel=1e-5)


def ratio(row):
    return row.effect, row.effect_low, row.effect_high


def test_delayed_entry_with_ties():
    entry, time = np.array([0.0, 0, 2, 3, 5, 0, 1, 3, 4, 6]), np.array([3.0, 5, 6, 8, 9, 4, 8, 10, 12, 11])
    outcome, group = Survival(time, np.array([1, 1, 1, 1, 0, 0, 1, 1, 0, 1], bool), entry), np.arange(10) < 5
    row = stats.effects(outcome, group).iloc[0]
    assert (stats.logrank(outcome, group).chi2, row.p) == like_r(2.74239, 0.0977183)
    assert ratio(row) == like_r(5.36081, 0.576492, 49.8503)
    assert tuple(stats.kaplan_meier(outcome).at([5, 8])) == like_r(0.666667, 0.37037)


def test_lung_medians(data):
    table = pd.read_csv(data / "lung_msk_mind_2020/data_clinical_patient.txt", sep="\t", comment="#")
    table = table.dropna(subset="VITAL_STATUS")
    outcome = Survival((table.FOLLOW_UP_DATE - table.DRUG_START).to_numpy(), table.VITAL_STATUS.eq("Yes").to_numpy())
    high = table.ALBUMIN.to_numpy() > 3.8
    assert (stats.median_survival(outcome.take(high)), stats.median_survival(outcome.take(~high))) == (727, 252)
    assert stats.logrank(outcome, high).chi2 == pytest.approx(22.1451, rel=1e-5)
    by_age = Survival(table.FOLLOW_UP_DATE.to_numpy(), outcome.event, table.DRUG_START.to_numpy())
    assert ratio(stats.effects(by_age, high).iloc[0]) == like_r(0.385263, 0.263611, 0.563057)


def test_tmb_three_groups_weights_strata_and_concordance(data):
    files = (data / f"tmb_mskcc_2018/data_clinical_{level}.txt" for level in ("patient", "sample"))
    table = pd.merge(*(pd.read_csv(file, sep="\t", comment="#") for file in files))
    outcome = Survival(table.OS_MONTHS.to_numpy(float), table.OS_STATUS.str.startswith("1").to_numpy())
    tmb = table.TMB_NONSYNONYMOUS.to_numpy()
    high, drugs = tmb > np.median(tmb), stats.logrank(outcome, table.DRUG_TYPE.to_numpy(str))
    assert (drugs.chi2, drugs.df, drugs.p) == like_r(46.3063, 2, 8.80448e-11)
    weighted = stats.logrank(outcome, high, rho=1)
    assert (weighted.chi2, weighted.p) == like_r(13.0712, 0.000299873)
    assert stats.logrank(outcome, high, table.CANCER_TYPE.to_numpy(str)).chi2 == pytest.approx(17.7914, rel=1e-5)
    assert stats.concordance(outcome, -tmb) == pytest.approx((443584 + 24321 / 2) / (443584 + 370036 + 24321))


@pytest.fixture(scope="module")
def trials(data):
    return pd.read_excel(data / "oak_poplar_btmb/41591_2018_134_MOESM3_ESM.xlsx", sheet_name=None, engine="calamine")


def patients(trials, name, endpoint):
    """Such as "OAK WT >=16": the outcome, who had atezolizumab, and the table."""
    trial, population, *cut = name.split()
    table = trials[f"{trial}_Clinical_Data"]
    table = table.assign(high=pd.to_numeric(table.btmb, errors="coerce") >= 16)
    table = table if population == "all" else table[table.BEP == "Y"]
    table = table[(table.EGFRMUT != "POSITIVE") & (table.EML4MUT != "POSITIVE")] if population == "WT" else table
    table = table[table.high == (cut == [">=16"])] if cut else table
    outcome = Survival(table[endpoint].to_numpy(float), table[f"{endpoint}.CNSR"].to_numpy() == 0)
    return outcome, table.TRT01P.to_numpy() != "Docetaxel", table


@pytest.mark.parametrize(
    ("name", "overall", "progression_free"),
    [
        ("OAK all", (0.728575, 0.617757, 0.859272), (0.937599, 0.811634, 1.08311)),
        ("OAK BEP >=16", (0.622256, 0.429643, 0.901219), (0.657654, 0.469874, 0.920478)),
        ("OAK BEP <16", (0.678862, 0.549136, 0.839234), (1.00027, 0.827746, 1.20875)),
        ("OAK WT >=16", (0.635532, 0.438167, 0.921799), (0.652426, 0.465011, 0.915376)),
        ("OAK WT <16", (0.646106, 0.516396, 0.808397), (0.978181, 0.799618, 1.19662)),
        ("POPLAR all", (0.675193, 0.510541, 0.892946), (0.91287, 0.712431, 1.1697)),
        ("POPLAR BEP >=16", (0.556345, 0.311283, 0.994334), (0.572662, 0.330895, 0.991073)),
        ("POPLAR BEP <16", (0.762162, 0.520798, 1.11539), (1.09327, 0.772655, 1.54693)),
    ],
)
def test_treatment_effects(trials, name, overall, progression_free):
    for endpoint, expected in (("OS", overall), ("PFS", progression_free)):
        outcome, treated, _ = patients(trials, name, endpoint)
        assert ratio(stats.effects(outcome, treated).iloc[0]) == like_r(*expected)


@pytest.mark.parametrize(
    ("name", "endpoint", "likelihood_ratio", "wald"),
    [
        ("OAK BEP", "OS", 0.501163, 0.501527),
        ("OAK BEP", "PFS", 0.0245533, 0.0247224),
        ("OAK WT", "OS", 0.746378, 0.746469),
        ("OAK WT", "PFS", 0.0359224, 0.0361384),
        ("POPLAR BEP", "OS", 0.338061, 0.341599),
        ("POPLAR BEP", "PFS", 0.0553809, 0.0588884),
    ],
)
def test_interactions(trials, name, endpoint, likelihood_ratio, wald):
    outcome, treated, table = patients(trials, name, endpoint)
    terms = np.column_stack([treated, table.high, treated & table.high])
    gain = stats.cox(outcome, terms).log_likelihood - stats.cox(outcome, terms[:, :2]).log_likelihood
    assert (chi2.sf(2 * gain, 1), stats.interactions(outcome, table.high, treated).p[0]) == like_r(
        likelihood_ratio, wald
    )
