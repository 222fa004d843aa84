import numpy as np
import pandas as pd
import pytest
from support import shared

import mdskit as mk

FRAME = pd.DataFrame(
    {
        "soil": ["peat", None, "None", "1"],
        "pH": [5.5, 6, np.nan, 7],
        "batch": ["01", "02", "10", "01"],
    },
    index=pd.Index(["001", "1e3", "NA", "#4 Zürich"], name="site"),
)
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path),
    "tsv": lambda path: FRAME.to_csv(path, sep="\t"),
    "semicolons": lambda path: FRAME.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "row numbers": lambda path: FRAME.reset_index().to_csv(path),
    "ids last": lambda path: FRAME.assign(site=FRAME.index).to_csv(path, index=False),
    "title": lambda path: path.write_text("Field sites,,,\n,,,\n" + FRAME.to_csv(), "utf-8"),
    "xlsx": lambda path: FRAME.to_excel(path),
    "parquet": lambda path: FRAME.to_parquet(path),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_way_of_saving_gives_the_same_frame(tmp_path, kind):
    WRITERS[kind](path := tmp_path / f"sites.{kind}")
    pd.testing.assert_frame_equal(mk.read_metadata(path), FRAME)


def test_qiime_types_and_comments_are_honoured():
    frame = mk.read_metadata(shared("formats", "qiime2", "metadata.tsv"))
    assert list(frame.index[:4]) == ["soil_B", "skin.L", "gut day 7", "blank_1"]
    assert frame.loc["10.10"].tolist() == ["skin", 1.0, 5.5, "03"]
    assert frame.loc["blank_1"].isna().tolist() == [False, True, True, False]


def test_a_declared_type_beats_the_look_of_a_column(tmp_path):
    path = tmp_path / "m.tsv"
    path.write_text(
        "# Run 4\n#SampleID\tlane\tday\n#q2:types\tcategorical\t\n#x\t9\t9\na\t1\t2\nb\t2\n"
    )
    frame = mk.read_metadata(path)
    assert frame.fillna(-1).to_dict("index") == {
        "a": {"lane": "1", "day": 2},
        "b": {"lane": "2", "day": -1},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,soil\na,peat\na,clay\n", "Repeated id: 'a'"),
        ("id,soil,soil\na,peat,clay\n", "Repeated column name: 'soil'"),
        ("id,soil\na,peat\n,clay\n", "Line 3 has no id"),
        ("id,soil\na,peat\nb,clay,wet\nc,sand\n", "Line 3 has more cells"),
        ("id\tpH\n#q2:types\tnumeric\na\tlow\n", "Line 3, column 2: 'low' is not a number"),
        ("id\tpH\n#q2:types\tnumber\na\t5\n", "numeric or categorical"),
        ("id,soil\n", "needs a header"),
    ],
)
def test_faulty_metadata_is_refused(tmp_path, content, message):
    (tmp_path / "m.csv").write_text(content)
    with pytest.raises(mk.InputError, match=message):
        mk.read_metadata(tmp_path / "m.csv")
