"""The cohorts of benchmarks/subtypes.py: generated ones with a known truth, and public ones from KGRUN_DATA."""

import os
from pathlib import Path

import numpy as np

import kgcore
from kgcore import Column, Config, Task

EXAMPLES = Path(__file__).parent.parent / "examples"
OMICS = ("expression", "methylation", "protein")
RAPPOPORT = ("COAD", "GBM", "KIRC", "LUSC")


def task_of(blocks: list[np.ndarray]) -> Task:
    """Up to three omics, without an outcome."""
    columns = [
        Column(f"{modality}{j}", "numeric", modality, "log")
        for modality, block in zip(OMICS, blocks, strict=False)
        for j in range(block.shape[1])
    ]
    ids = np.array([f"P{row:06}" for row in range(len(blocks[0]))])
    return Task(np.hstack(blocks), tuple(columns), ids, ids)


def planted_factors(design: str, seed: int) -> tuple[Task, np.ndarray]:
    """Eight factors in 200 patients, each in one to three omics, with noise that differs by feature."""
    rng = np.random.default_rng(seed)
    scores, blocks = rng.standard_normal((200, 8)), []
    present = np.array([[1, 1, 1, 0, 1, 0, 0, 1], [1, 1, 0, 1, 0, 1, 0, 0], [1, 0, 1, 1, 0, 0, 1, 0]])
    density, size = {"dense": (1.0, 0.4), "weak": (0.2, 0.35)}.get(design, (0.2, 0.8))
    for features, own in zip((600, 400, 100), present, strict=True):
        loadings = size * rng.standard_normal((features, 8)) * (rng.random((features, 8)) < density) * own
        block = scores @ loadings.T + rng.standard_normal((200, features)) * rng.uniform(0.7, 1.5, features)
        blocks.append(block)
    if design == "blanks":
        lacking = rng.integers(6, size=200)
        for number, block in enumerate(blocks):
            block[(rng.random(block.shape) < 0.1) | (lacking == number)[:, None]] = np.nan
    if design == "binary":
        blocks[1] = (blocks[1] > 1).astype(float)
        task = task_of(blocks)
        calls = (Column(c.name, "binary", "mutation") if c.modality == OMICS[1] else c for c in task.columns)
        return task.with_features(task.values, calls), scores
    return task_of(blocks), scores


def planted_groups(design: str, seed: int, patients: int = 200, width: int = 1) -> tuple[Task, np.ndarray]:
    """Four groups of 40, 30, 20 and 10% over three omics of 1,000, 300 and 60 features."""
    rng = np.random.default_rng(seed)
    group = rng.choice(4, patients, p=[0.4, 0.3, 0.2, 0.1])
    blocks = [rng.standard_normal((patients, features * width)) for features in (1000, 300, 60)]

    def shift(block: np.ndarray, labels: np.ndarray, features: int, size: float) -> None:
        block[:, : features * width] += size * rng.standard_normal((4, features * width))[labels]

    if design == "complementary":  # no omic tells all four apart
        shift(blocks[1], group // 2, 40, 0.8)
        shift(blocks[2], group % 2, 20, 1.0)
    elif design == "weak":
        for block, features in zip(blocks, (60, 30, 15), strict=True):
            shift(block, group, features, 0.5)
    else:
        shift(blocks[2], group, 30, 0.9)
    if design in ("gradients", "gradients everywhere"):  # strong factors that have nothing to do with the groups
        for block in blocks if design == "gradients everywhere" else blocks[:2]:
            block += rng.standard_normal((patients, 3)) @ rng.normal(0, 0.6, (3, block.shape[1]))
    return task_of(blocks), group


def no_groups(design: str, seed: int) -> Task:
    """Cohorts of 60 to 400 patients in which any subtype is false."""
    rng = np.random.default_rng(seed)
    patients = int(rng.integers(60, 400))
    if design in ("mutations", "mutation burden"):
        burden = rng.lognormal(0, 0.8 * (design == "mutation burden"), (patients, 1))
        values = (rng.random((patients, 200)) < burden * rng.beta(0.7, 9, 200)).astype(float)
        return task_of([values]).with_features(values, (Column(f"M{j}", "binary", "mutation") for j in range(200)))
    blocks = [rng.standard_normal((patients, features)) for features in (300, 100, 20)]
    if design == "heavy tails":
        blocks = [rng.standard_t(3, block.shape) for block in blocks]
    if design == "purity":  # each sample is part tumour and part normal tissue
        pure = rng.beta(5, 2, (patients, 1))
        blocks = [np.log2(pure * 2**block + (1 - pure) * 2 ** rng.normal(0, 2.5, block.shape[1])) for block in blocks]
    if design == "curve":  # each feature peaks somewhere along one course
        stage, width = rng.random((patients, 1)), rng.uniform(0.02, 0.2)
        blocks = [block + 4 * np.exp(-((stage - rng.random(block.shape[1])) ** 2) / width) for block in blocks]
    if design.endswith("gradients"):
        shape = (patients, 15 if design.startswith("many") else int(rng.integers(1, 6)))
        scores = rng.exponential(size=shape) if "skewed" in design else rng.standard_normal(shape)
        if design == "flat gradients":
            scores = rng.uniform(-1.7, 1.7, shape)
        blocks = [block + scores @ rng.normal(0, 0.5, (scores.shape[1], block.shape[1])) for block in blocks]
    return task_of(blocks)


def example(name: str) -> Task:
    """One of examples/."""
    return kgcore.load_cohort(kgcore.load_config(EXAMPLES / f"{name}.toml")).task


def from_files(folder: str, files: dict[str, str], **keys: object) -> Task:
    """Some files of a folder of KGRUN_DATA, each with its modality."""
    root = Path(os.environ["KGRUN_DATA"], folder)
    data = [{"path": str(root / file), "modality": modality} for file, modality in files.items()]
    return kgcore.load_cohort(Config(data=data, **keys)).task


def rappoport(cancer: str) -> Task:
    """The patients who have all three omics, since SNF can take no others."""
    files = {"clinical.tsv": "clinical", "mrna.tsv.gz": "expression", "methylation.tsv.gz": "methylation"}
    outcome = {"time": "os_days", "event": "os_event"}
    task = from_files(f"rappoport_4_partial/{cancer}", files | {"mirna.tsv.gz": "mirna"}, outcome=outcome)
    task = task.take(task.matrix(["all_three_omics"])[:, 0] == 1)
    return task.select(column.name for column in task.columns if column.modality not in ("clinical", "technical"))
