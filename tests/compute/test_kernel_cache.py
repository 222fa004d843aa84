"""A damaged cache of compiled kernels is replaced."""

import runpy

import numba
import pytest

SOURCE = "from mdskit.compute.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes the kernel anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(SOURCE)
    return lambda: runpy.run_module("doubling", run_name="builtins")["twice"]


def loads_from_the_cache(twice):
    assert twice(4.25) == 8.5
    return bool(twice.stats.cache_hits)


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_compiled_again(suffix, kept, tmp_path, fresh_kernel):
    fresh_kernel()(1.0)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert [loads_from_the_cache(fresh_kernel()) for _ in range(2)] == [False, True]


def test_code_for_other_types_is_never_taken(tmp_path, fresh_kernel):
    fresh_kernel()(1)
    fresh_kernel()(1.0)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert [loads_from_the_cache(fresh_kernel()) for _ in range(2)] == [False, True]
