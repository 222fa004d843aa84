"""Ordinary files that are easy to read wrongly. The values in misread/ are invented."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import squareform

import mdskit as mk

FOLDER = Path(__file__).parent / "misread"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


def check(d, case):
    assert sorted(d.ids) == sorted(case["ids"])
    found = squareform(d.subset(case["ids"]).to_numpy(), checks=False)
    np.testing.assert_allclose(found, np.array(case["distances"], float), atol=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_each_is_read_rightly_or_asked_about(name):
    case, path = CASES[name], FOLDER / name
    options = case.get("options", {})
    if case["must"] == "refuse":
        with pytest.raises(mk.InputError, match=case["says"]):
            mk.read(path, **options)
        return
    try:
        check(mk.read(path, **options), case)
    except mk.InputError as error:
        assert case["must"] == "read or ask", error
        assert re.search(rf"\b{next(iter(case['remedy']))}=", str(error))
    check(mk.read(path, **options, **case.get("remedy", {})), case)
