"""What every test shares: the same fonts on any machine, and no windows."""

import compileall
import gc
import os
import shutil
from pathlib import Path

import matplotlib
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from support import EXAMPLES, ROOT

os.environ["MPLBACKEND"] = "Agg"  # for the commands that tests start
matplotlib.use("Agg")
# Test processes already fill the cores, and idle BLAS and OpenMP threads would spin on them.
# The processes that pytest-xdist starts inherit these.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

CHINESE = "北京"  # the only characters in the tests that Matplotlib's own fonts lack


def pytest_configure(config):
    """Tests start Python many times, and it may have been told to save no bytecode."""
    gc.set_threshold(50_000)  # imports and numba's compiler make many objects and little garbage
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "src", quiet=2)


def pytest_collection_finish():
    """Spare the garbage collector from walking every imported library again and again."""
    gc.freeze()


def write_font(path, characters):
    """A TrueType font that draws each of these characters as a triangle."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 800))
    pen.lineTo((900, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", *(f"uni{ord(c):04X}" for c in characters)], pen.glyph())
    font = FontBuilder(unitsPerEm=1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(c): f"uni{ord(c):04X}" for c in characters})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 100)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable(
        {
            "familyName": "Triangles",
            "styleName": "Regular",
            "fullName": "Triangles Regular",
            "psName": "Triangles-Regular",
        }
    )
    font.setupOS2(usWeightClass=400)
    font.setupPost()
    font.save(path)


@pytest.fixture(scope="session", autouse=True)
def known_fonts(tmp_path_factory):
    """Matplotlib sees the fonts that it ships and one for Chinese, whatever the system has."""
    fonts, shipped = font_manager.fontManager, matplotlib.get_data_path()
    fonts.ttflist = [font for font in fonts.ttflist if Path(font.fname).is_relative_to(shipped)]
    path = tmp_path_factory.mktemp("fonts") / "triangles.ttf"
    write_font(path, CHINESE)
    fonts.addfont(path)


@pytest.fixture
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    """Work in a folder that holds `cities.csv` and the other example files."""
    from matplotlib import pyplot

    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")
