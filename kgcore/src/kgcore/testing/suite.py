"""The conformance suite as one pytest function."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..contracts.task import Task
from ..engine.threads import one_thread
from ..plugins.registry import registry
from .checks import checks_for
from .trial import Trial


def conformance(
    name: str, params: Mapping[str, Any] | None = None, task: Task | None = None, **keys: Any
) -> Callable[..., None]:
    """A test of everything that the framework asks of a plugin: `test_conformance = conformance("my-plugin")`.

    `params` are the plugin's, `task` replaces the generated cohort, and `keys` are further keys of the config.
    """
    import pytest

    plugin = registry().get(name)
    trial = Trial(plugin, dict(params or {}), task, keys)

    def test(check: Callable[[Trial], None]) -> None:
        if plugin.obstacle.startswith("needs an extra"):
            pytest.skip(f"{name} {plugin.obstacle}")
        with one_thread():
            check(trial)

    parametrised: Callable[..., None] = pytest.mark.parametrize("check", checks_for(plugin))(test)
    return parametrised
