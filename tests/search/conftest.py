import pytest

from kgcore import Config, analyse


@pytest.fixture(scope="session")
def searching():
    """The config of a search alone, with few permutations."""

    def config(permutations=199, **keys):
        alone = {"plugins": ["pair-search"], "output": {"assessors": ["search"], "reporters": []}}
        return Config(**alone | {"robustness": {"permutations": permutations, "bootstrap": 20}} | keys)

    return config


@pytest.fixture(scope="session")
def search(searching):
    return lambda task, **keys: analyse(task, searching(**keys))
