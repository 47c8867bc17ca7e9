"""What `fettle report` writes, read without a browser."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import HOSTILE, QUICK, Fettle, Report

TAGS = """html head meta title style body header main nav section h1 h2 h3 p a div span small
    dl dt dd ul li figure figcaption table thead tbody tr th td svg path line rect text"""


def parsed(path: Path) -> ElementTree.Element:
    return ElementTree.parse(path).getroot()  # The page is well-formed XML too.


def text_of(path: Path, section: str) -> str:
    return " ".join(parsed(path).find(f".//section[@id='{section}']").itertext())


def test_it_has_the_sections_that_apply_and_only_harmless_markup(report: Report) -> None:
    page = parsed(report.path)
    assert [section.get("id") for section in page.iter("section")] == report.expected_sections
    assert report.result["sections"] == report.expected_sections
    assert {element.tag for element in page.iter()} <= set(TAGS.split())
    assert all(link.get("href").startswith("#") for link in page.iter("a"))
    assert not re.search(r"\b(nan|inf)\b", report.path.read_text())
    assert report.path.stat().st_size < 400_000


def test_hostile_names_come_back_as_they_went_in(fettle: Fettle) -> None:
    path = fettle.report("hostile").path
    for section in ["summary", "fit", "policy", "forecast", "comparison", "fleet"]:
        assert HOSTILE in text_of(path, section), section


def test_the_summary_gives_the_figures_of_query_and_compare(fettle: Fettle, tmp_path: Path) -> None:
    policy = fettle("solve", "rail.yaml")["policy"]
    belief = ["--belief", "worn=0.5,cracked=0.5"]
    rule = ["--age", "6", *QUICK]
    fettle("report", policy, *belief, *rule, "-o", tmp_path / "r.html")
    summary = text_of(tmp_path / "r.html", "summary")
    answer = fettle("query", policy, *belief)
    strategies = fettle("compare", policy, *rule)["strategies"]
    own = next(each for each in strategies if each["kind"] == "KIND_OWN_RULE")
    assert f"in the coming step of 90 days: {answer['action']}" in summary
    assert f"cost is {answer['value']:.0f}." in summary
    assert f"the policy saves {100 * own['saving']['mean']:.2g}%" in summary
    assert fettle("policy", "show", policy)["model_hash"][:12] in summary


def test_an_asset_is_forecast_from_its_log_and_on_its_calendar(
    fettle: Fettle, tmp_path: Path
) -> None:
    start = ["--start-time", "2020-01-01T00:00:00Z"]
    fettle("asset", "create", "R-1", "--policy", "rail.yaml", "--belief", "cracked=1", *start)
    asset = ["--asset", "R-1", "--as-of", "2020-01-20T00:00:00Z"]
    fettle("report", *asset, *QUICK, "-o", tmp_path / "r.html")
    # A crack breaks with a chance of 1/4 a step, so half have broken after three steps of 90 days.
    assert "8.9 months 2020-09-27" in text_of(tmp_path / "r.html", "forecast")


def test_rewards_are_earned_and_a_past_failure_is_no_risk(fettle: Fettle, tmp_path: Path) -> None:
    model = tmp_path / "wall.yaml"
    model.write_text("""
continuous_pomdp:
  discount: 0.9
  variables: [{name: w, min: 3, max: 11}]
  initial: {w: {mean: 10, sd: 0.1}}
  reward: 5
  failure: {when: w < 5, reward: -100}
  actions:
    - {name: run, next: {w: {mean: w - 0.5, sd: 0.2}}}
    - {name: replace, reward: -10, next: {w: {mean: 10, sd: 0.1}}}
""")
    fettle("report", model, "--belief", "w=4.5:0.1", *QUICK, "-o", tmp_path / "r.html")
    summary = text_of(tmp_path / "r.html", "summary")
    assert re.search(r"it earns 41\.\d where that rule earns 40\.7", summary)
    assert re.search(r"already failed\. The chance of another failure [^%]* is \d\.?\d*%", summary)


def test_the_map_of_a_system_says_what_it_holds_fixed(fettle: Fettle, tmp_path: Path) -> None:
    where = ["--state", "x=1,y=-2.5", "--step", "3", "--axes", "x"]
    fettle("report", "parking.yaml", "--gap", "0.5", *where, "-o", tmp_path / "r.html")
    assert "step 3 of 10. Held fixed: y at −2.5." in text_of(tmp_path / "r.html", "policy")


@pytest.mark.parametrize("model", ["bridge.yaml", "rail.yaml", "pump-8.yaml", "bearing.yaml"])
def test_every_kind_records_its_convergence(fettle: Fettle, model: str) -> None:
    solved = fettle("solve", model)
    course = fettle("policy", "show", solved["policy"])["convergence"]
    times = [point["seconds"] for point in course]
    assert 1 < len(course) <= 100 and times == sorted(times)
    assert course[-1]["value"] == solved["value"]
    assert not any(policy["convergence"] for policy in fettle("policy", "list")["policies"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bearing.yaml", "--axes", "heet"], "did you mean 'heat'"),
        (["valve.yaml", "--axes", "x"], "only a continuous POMDP or a stochastic system"),
        (["valve.yaml", "--age", "3"], "only a POMDP"),
        (["valve.yaml", "--title", "x" * 201], "limit of 200 bytes"),
        (["rail.yaml", "--belief", "rusty=1"], "rusty"),
        (["rail.yaml", "--age", "3", "--action", "polish"], "polish"),
        (["--records", "simulated-spools.csv", "--age", "3"], "policy"),
    ],
)
def test_bad_input_is_refused_with_its_cause(
    fettle: Fettle, tmp_path: Path, arguments: list[str], cause: str
) -> None:
    refused = fettle.run("report", *arguments, "-o", tmp_path / "r.html")
    assert refused.returncode == 2 and cause in refused.stderr, refused.stderr
    assert not (tmp_path / "r.html").exists()
