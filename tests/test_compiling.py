import numba
import numpy as np

from partlift.compiling import kernel


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(_locator):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)

    @kernel()
    def second(values):
        return values[1]

    assert second(np.arange(3.0)) == 1
