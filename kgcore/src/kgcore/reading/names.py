"""What a column's name says about it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from ..errors import InputError, nearest
from .cells import plain

WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+")
PATIENT = re.compile(
    r"(dbgap|bcr|unique)?(patient|subject|participant|donor|case|pt|pat|u?subj)(id|no|barcode|number)?"
)
SAMPLE = re.compile(r"(dbgap|tumou?r)?(sample|specimen)(id|barcode|name)?|id|barcode|geoaccession")

PUNCTUATION = str.maketrans("", "", "_.-#:")

ENDPOINT = "another endpoint"
_SURVIVALS = r"(os|pfs|dfs|dss|rfs|efs|pfi|dfi|ttp|ttf|ttnt|tte|dmfs|mfs|lrfs|drfs|idfs|rpfs|bcss|css|lfs)"
_TREATMENT = r"(treatment|therapy|drug|tx|trt|chemo|regimen|dose)s?"
SUSPECTS = {
    "an id": r"(\w*(patient|subject|subj|sample|study|site|pt)id|ids?|uuid|barcode|mrn|identifier|accession)"
    r"|^((patient|subject|sample|record|case|row) (name|number|no)|patient|subject|sample|title|index|unnamed( \d+)?)$",
    "a date": r"(dates?|dt|\w+dtc|(rand|trts|trte|dth|start|end)dt|dob|dod|timestamp|(month|week|day) added)"
    rf"|{_TREATMENT} (start|stop|end)|last admin\w*",
    "free text": r"comments?|notes?|remarks?|description|narrative",
    "names the gene panel": r"^(gene |seq |sequencing )?panel( version)?$",
    ENDPOINT: rf"{_SURVIVALS}(2|m|mo|d|wk|yr?|\d+[my]|time|months?|days?|years?|status|event|cens|cnsr)?"
    r"|(overall)?surviv\w+|surv(time|stat)?|deaths?|dead|died|deceased|alive|vital ?stat\w*|mortality|dthfl"
    r"|cnsr|cens|censor\w*|events?|outcomes?|follow ?up|fup?|futime|fustat|last (contact|seen|known|visit)"
    r"|[ic]?bor\d?|bcor|orr|dcr|dcb|dor|^p ?cr$|[im]?recist|(non)?respon(se|ders?|ded)|resp$|benefit|remission"
    r"|progress(ion|ed)|relapsed?|recurre(nce|d)|^(time|status|aval)$|neoplasm (cancer )?status"
    r"|(time|days|months) to (next|new|distant|metasta\w+|failure)|best (\w+ )?change",
    "known only after treatment starts": rf"transplant\w*|subsequent|crossover|discontinu\w+|cycles"
    rf"|(cumulative|most recent|time on|days on|duration of) {_TREATMENT}|{_TREATMENT} duration"
    r"|^current (regimen|stage)$",
}
PATTERNS = {reason: re.compile(rf"\b(?:{pattern})\b") for reason, pattern in SUSPECTS.items()}
BASELINE = re.compile(r"\b(prior|previous|history|hx|baseline|score|signature|ligand|hallmark|immune|pathway|gene)\b")
"""`prior_response`, `recurrence_score` and `programmed death ligand` are known at the start."""


@lru_cache(1 << 17)
def fold(name: str) -> str:
    """What two spellings of one column's name share."""
    return "_".join(plain(name).casefold().replace("_", " ").split())


def words(name: str) -> str:
    """`overallSurvival` and `OVERALL.SURVIVAL` are both `overall survival`."""
    return " ".join(WORD.findall(name)).lower()


def find_column(name: str, names: Iterable[str], where: str) -> str:
    """The column that a config means, whatever its case and spacing."""
    names = list(names)
    found = [name] if name in names else [each for each in names if fold(each) == fold(name)]
    if len(found) > 1:
        raise InputError(f"{where}: {name} could be {' or '.join(found)}. Write the one that you mean.")
    if not found:
        listed = f" The columns are: {', '.join(names[:15])}{' ...' * (len(names) > 15)}"
        raise InputError(f"{where}: there is no column {name}.{nearest(name, names[:5000]) or listed}")
    return found[0]


def _first(pattern: re.Pattern[str], names: Iterable[str]) -> str | None:
    found = (name for name in names if pattern.fullmatch(fold(name).translate(PUNCTUATION)))
    return min(found, key=lambda name: (-len(name), name), default=None)


def patient_column(names: Iterable[str]) -> str | None:
    """The column whose name says that it holds patient ids. A bare `case` or `pt` is as often a label or a stage."""
    return _first(PATIENT, (name for name in names if name.casefold() not in ("case", "pt", "pat", "donor")))


def id_column(names: Iterable[str]) -> str | None:
    """The column whose name says that it holds sample ids, or else patient ids."""
    names = list(names)
    return _first(SAMPLE, names) or patient_column(names)


def suspicion(name: str) -> str:
    """Why a clinical column of this name is no feature; or nothing."""
    text = words(name)
    for reason, pattern in PATTERNS.items():
        if pattern.search(text) and not (reason.startswith((ENDPOINT, "known")) and BASELINE.search(text)):
            return reason
    return ""
