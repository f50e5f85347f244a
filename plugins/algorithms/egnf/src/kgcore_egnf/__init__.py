"""EGNF: gene selection on a network of expression clusters, and its alternatives."""

from kgcore import Spec, hookimpl

EGNF = "Liu, Huse and Kannan, bioRxiv 2025, doi:10.1101/2025.04.28.651033"


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    return [
        Spec(
            "log-expression",
            "Expression on a log scale, with raw counts corrected for sequencing depth",
            f"{__name__}.log_expression",
            "Anders and Huber, Genome Biology 11:R106 (2010)",
            needs=(),
            gives=("task",),
            uses_outcome=False,
        ),
        Spec(
            "differential-expression",
            "Selects genes that differ between two classes: DESeq2 for raw counts, a moderated t-test otherwise",
            f"{__name__}.differential_expression",
            "Love, Huber and Anders, Genome Biology 15:550 (2014); Muzellec et al., Bioinformatics 39:btad547 (2023); "
            "Smyth, Statistical Applications in Genetics and Molecular Biology 3:3 (2004)",
            needs=("label",),
            gives=("selected",),
            draws=0,
        ),
        Spec(
            "network-selection",
            "Selects genes by their degree, communities and pathways in draws from the network of expression clusters",
            f"{__name__}.network_selection",
            EGNF,
            needs=("graph", "label"),
            gives=("selected",),
            uses_outcome=False,
            builder={"use": "expression-clusters", "by_class": True},
            draws=0,
        ),
        Spec(
            "anova",
            "Selects the features with the largest F statistic",
            f"{__name__}.anova",
            needs=("outcome",),
            gives=("selected",),
        ),
        Spec(
            "mrmr",
            "Selects features that follow the outcome and not one another",
            f"{__name__}.mrmr",
            "Ding and Peng, Journal of Bioinformatics and Computational Biology 3:185 (2005)",
            needs=("outcome",),
            gives=("selected",),
        ),
        Spec(
            "wgcna",
            "Selects the hub genes of the co-expression modules that follow the outcome",
            f"{__name__}.wgcna",
            "Langfelder and Horvath, BMC Bioinformatics 9:559 (2008)",
            needs=("outcome",),
            gives=("selected",),
            draws=0,
        ),
    ]


@hookimpl
def kgcore_recipes() -> list[Spec]:
    return [
        Spec(
            "egnf",
            "Classifies samples with a graph neural network on clusters of network-selected genes",
            f"{__name__}.recipe",
            EGNF,
            params=f"{__name__}.recipe:Params",
            needs=("label",),
            requires=("torch", "torch_geometric"),
            extra="torch",
        )
    ]
