"""Reports as Chromium shows them."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import HOSTILE, Fettle, Report
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

LAYOUT_FAULTS = (Path(__file__).parent / "layout_faults.js").read_text()
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
VIEWS = {"desktop": (1280, "screen"), "phone": (360, "screen"), "A4": (688, "print")}


@pytest.fixture(scope="session")
def browser() -> Iterator[webdriver.Chrome]:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chrome:
        yield chrome


def show(browser: webdriver.Chrome, path: Path, view: str = "desktop") -> None:
    width, media = VIEWS[view]
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": view == "phone"}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
    browser.get(path.as_uri())


def requests_since_last_asked(browser: webdriver.Chrome) -> list[str]:
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
    return [event["params"]["request"]["url"] for event in sent]


def test_it_shows_its_sections_and_titled_axes(browser: webdriver.Chrome, report: Report) -> None:
    show(browser, report.path)
    sections = browser.find_elements(By.TAG_NAME, "section")
    assert [section.get_attribute("id") for section in sections] == report.expected_sections
    charts = browser.execute_script(
        """return [...document.querySelectorAll('figure:has(.frame)')].map(figure => ({
          x: figure.querySelector('.axis-title.x').innerText,
          y: figure.querySelector('.axis-title.y').innerText,
          ticks: figure.querySelectorAll('.axes text').length,
          marks: [...figure.querySelectorAll('.axes path')].some(p => p.getTotalLength() > 0),
          height: figure.querySelector('.axes').getBoundingClientRect().height}))"""
    )
    assert charts
    for chart in charts:
        assert chart["x"] and chart["y"] and chart["marks"], chart
        assert chart["ticks"] >= 4 and chart["height"] > 200, chart


@pytest.mark.parametrize("view", VIEWS)
def test_no_text_is_clipped_or_covered(
    browser: webdriver.Chrome, report: Report, view: str
) -> None:
    show(browser, report.path, view)
    assert browser.execute_script(LAYOUT_FAULTS) == []


def test_the_layout_check_sees_faults(browser: webdriver.Chrome, fettle: Fettle) -> None:
    show(browser, fettle.report("controls").path)
    browser.execute_script(
        "for (const tick of document.querySelectorAll('text')) tick.setAttribute('x', -200)"
    )
    faults = " ".join(browser.execute_script(LAYOUT_FAULTS))
    assert "overlaps" in faults and "sticks out" in faults


def test_it_loads_nothing_and_raises_no_error(browser: webdriver.Chrome, report: Report) -> None:
    browser.get("about:blank")
    requests_since_last_asked(browser)
    browser.get_log("browser")
    show(browser, report.path)
    assert requests_since_last_asked(browser) == [report.path.as_uri()]
    assert browser.get_log("browser") == []


def test_a_script_put_into_the_file_does_not_run(
    browser: webdriver.Chrome, fettle: Fettle, tmp_path: Path
) -> None:
    html = fettle.report("controls").path.read_text()
    changed = tmp_path / "changed.html"
    changed.write_text(html.replace("<body>", "<body><script>document.title = 'ran'</script>"))
    show(browser, changed)
    assert browser.title == "pump-8"


def test_hostile_names_stay_text(browser: webdriver.Chrome, fettle: Fettle) -> None:
    show(browser, fettle.report("hostile").path)
    assert browser.find_elements(By.CSS_SELECTOR, "script, img, [onerror], [src]") == []
    assert browser.title.startswith(HOSTILE)
    for place in ["h1", "#fit .axis-title.y", "#policy .key", "#fleet table", "#source"]:
        assert HOSTILE[:50] in browser.find_element(By.CSS_SELECTOR, place).text, place
