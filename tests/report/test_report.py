import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support import cloud, square_distances

import mdskit as mk
from mdskit.report.page import report_html
from mdskit.results.diagnosis.base import SavedDiagnosis

MARKUP = [
    "</script><script>document.title='ran'</script>",
    "<b>x</b>",
    "<!--",
    "a&amp;b",
    "%{x}",
    "$x$",
]
IDS = [*MARKUP, "北京", *(f"site{i}" for i in range(17))]


@pytest.fixture(scope="module")
def m():
    return mk.classical(mk.distances(pd.DataFrame(cloud(24), IDS)), dims=4)


@pytest.fixture(scope="module")
def options():
    columns = {"pH": [np.nan, *range(23)], "<i>soil</i>": ["<u>a</u>", "b", "c"] * 8}
    return {"metadata": pd.DataFrame(columns, IDS), "groups": "<i>soil</i>", "arrows": "pH"}


@pytest.fixture(scope="module")
def browser():
    if (path := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        assert not os.environ.get("CI"), "CI must have chromium"
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report offline. Any console error or request then fails the test."""
    page, file, faults = browser.new_page(offline=True), tmp_path / "report.html", []
    page.set_viewport_size({"width": 1100, "height": 1000})
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    own = (file.as_uri(), "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))

    def open_report(html):
        file.write_text(html, "utf-8")
        page.goto(file.as_uri())
        page.wait_for_selector("#map .main-svg")
        return page

    yield open_report
    page.close()
    assert faults == []


def plotted(page, expression):
    return page.evaluate(f"document.getElementById('map').{expression}")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def data_in(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def test_the_controls_work(show, m, options):
    page = show(report_html(m, **options))
    expect(page.locator("#map .legendtext")).to_contain_text(
        ["<u>a</u>", "b", "c", "95% data ellipse"]
    )
    page.select_option("#x", "3")
    np.testing.assert_allclose(plotted(page, "data[0].x"), m.coords[::3, 3], atol=1e-5)
    wide = np.ptp(plotted(page, "layout.xaxis.range"))
    drag(page, (400, 400), (550, 550))
    page.fill("#search", "SITE1")
    expect(page.locator("#found")).to_contain_text("8 found: site1, site10")
    assert np.ptp(plotted(page, "layout.xaxis.range")) < wide / 2
    assert plotted(page, "data.at(-1).y[0]") == pytest.approx(m.coords[8, 1], abs=1e-5)
    page.select_option("#colour", label="pH")
    expect(page.locator("#map .cbtitle")).to_have_text("pH")
    assert plotted(page, "data[1].marker.color") == list(range(23))
    page.select_option("#y", "")
    assert set(plotted(page, "data[1].y")) == {0}
    page.select_option("#y", "0")
    page.select_option("#z", "1")
    page.wait_for_selector("#map .gl-container canvas")
    drag(page, (400, 500), (600, 520))
    page.wait_for_function("document.getElementById('map').layout.scene.camera.eye.x !== 1.6")


def test_markup_in_ids_stays_text(show, m, options):
    page = show(report_html(m, title="<h2>title</h2>", **options))
    assert page.title() == page.inner_text("h1") == "<h2>title</h2>"
    assert set(IDS[1:]) <= set(page.locator("#map .textpoint").all_text_contents())
    assert page.locator("script").count() == 3 and page.locator("b, i, u").count() == 0
    box = page.locator("#map .trace").nth(1).locator(".point").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#map .hovertext")).to_have_text("<b>x</b><i>soil</i>: b")
    page.fill("#search", "</script>")
    expect(page.locator("#found")).to_have_text(f"1 found: {MARKUP[0]}")
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_a_hundred_thousand_points(show):
    points = cloud(100_000)
    metadata = pd.DataFrame(np.tile(points, 6)).add_prefix("x")
    html = report_html(
        mk.classical(mk.distances(points)), metadata=metadata, groups=points.argmax(1)
    )
    assert len(html.encode()) < 20e6 and "Columns left out" in html
    page = show(html)
    page.fill("#search", "99999")
    expect(page.locator("#found")).to_have_text("1 found: 99999", timeout=30_000)


def test_the_page_has_the_verdict_tests_and_methods(m, options):
    html, study = report_html(m, **options), mk.study(m, **options)
    for text in [
        f"Stress-1 = {m.stress:.3f}",
        f"F(2, 21) = {study.permanova.f:.4g}",
        "Pairwise PERMANOVA",
        "PERMDISP",
        "Mahalanobis distance",
        f"mdskit {mk.__version__} (dims = 4, seed = 0)",
    ]:
        assert text in html
    assert html.count("<figure>") == 3 and html == report_html(m, study=study)


def test_a_warning_overrules_a_low_stress():
    exact = mk.classical(square_distances(cloud(12, 2)))
    assert "An excellent fit" in report_html(exact)
    doubted = report_html(replace(exact, warnings=["It has collapsed."]))
    assert "An excellent fit" not in doubted and "It has collapsed." in doubted


def test_loaded_and_approximate_maps(m, options):
    saved = SavedDiagnosis(m.stress, m.point_stress, m.linear_r2, False)
    html = report_html(replace(m, distances=None, _diagnosis=saved), **options)
    assert "PERMANOVA was not run" in html and "Shepard diagram" not in html
    rough = mk.metric(mk.distances(cloud(300)), landmarks=50, starts=1)
    html = report_html(rough, groups=np.arange(300) % 2)
    assert "used landmarks" in html and "is approximate" in html


@pytest.mark.parametrize("size", [1e-12, 1e12])
def test_coordinates_keep_their_precision_in_any_units(size):
    m = mk.classical(size * np.array([3.0, 4, 5]))
    np.testing.assert_allclose(data_in(report_html(m))["coords"], m.coords.T, atol=1e-5 * size)


def test_a_sampled_map_keeps_its_outliers(monkeypatch):
    monkeypatch.setattr("mdskit.report.map_data.MOST_SAMPLES", 20)
    points = cloud(400)
    points[123] = 30
    html = report_html(mk.classical(mk.distances(points)))
    assert "124" in data_in(html)["ids"] and "a random 20 samples" in html
    assert "One sample lies" in html
