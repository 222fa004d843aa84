"""A damaged cache of compiled kernels is replaced."""

import runpy

import numba
import pytest

SOURCE = "from mdskit.compute.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_compiled_again(suffix, kept, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(SOURCE)

    def loads_from_the_cache():
        twice = runpy.run_module("doubling", run_name="builtins")["twice"]
        assert twice(4) == 8
        return bool(twice.stats.cache_hits)

    loads_from_the_cache()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert [loads_from_the_cache(), loads_from_the_cache()] == [False, True]
