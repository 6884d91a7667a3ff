"""The docs and the shipped verdicts say what the stored results say."""

import json
import re

import pytest

from benchmarks.protection import CASES
from scripts.manual import tables as docs
from streamsam.engines import registry
from streamsam.engines.preset import EVERYTHING
from streamsam.engines.verdicts import measurement_key
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.fingerprint import Fingerprint
from streamsam.settings import Settings

MOST_WORDS = 16_000
LINKING = [
    *docs.PAGES,
    *(docs.ROOT / name for name in ("CHANGELOG.md", "CONTRIBUTING.md", "benchmarks/README.md")),
    docs.ROOT / "exported_models" / "voiceprint" / "README.md",
]


def name_of(page):
    return page.relative_to(docs.ROOT).as_posix()


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    """Those that GitHub gives to the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", docs.PAGES, ids=name_of)
def test_the_tables_are_those_of_the_stored_results(page):
    text = page.read_text(encoding="utf-8")
    assert docs.filled(text) == text


def test_each_table_stands_once():
    titles = [title for page in docs.PAGES for title in re.findall("<!-- (.+) -->", prose(page))]
    awaited = {
        title for title in titles if docs.is_benchmark(title.partition(":")[0].lower().replace(" ", "_"))
    }
    assert sorted(titles) == sorted(awaited | docs.tables().keys())


@pytest.mark.parametrize("page", LINKING, ids=name_of)
def test_links_lead_to_a_file_and_its_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_pages_that_the_source_names_exist():
    sources = [file for folder in ("streamsam", "gui") for file in (docs.ROOT / folder).rglob("*.py")]
    named = {page for file in sources for page in re.findall(r"docs/[\w-]+\.md", file.read_text("utf-8"))}
    assert named
    assert [page for page in named if not (docs.ROOT / page).exists()] == []


def test_the_manual_stays_short():
    words = {page.name: len(page.read_text("utf-8").split()) for page in docs.MANUAL}
    assert sum(words.values()) <= MOST_WORDS, words


def test_no_stored_result_is_from_a_quick_run():
    assert [name for name in docs.measured() if not docs.is_reportable(docs.stored(name))] == []


def test_the_shipped_verdicts_are_those_of_the_stored_results():
    assert json.loads(docs.VERDICTS.read_bytes()) == docs.verdicts()


def settings_of(name):
    if name in CASES:
        return CASES[name].treatment.settings
    return Settings(preset="revoice", hide=[x for x in EVERYTHING if not name.endswith(f"keeping {x}")])


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, case in docs.cases().items() if case["key"]])
def test_each_engine_still_sounds_as_it_did_when_it_was_measured(name):
    case, settings = docs.cases()[name], settings_of(name)
    stale = f"the verdicts of {name!r} are out of date: measure it again, as benchmarks/README.md says"
    assert case["key"] == measurement_key(settings), stale
    try:
        registry.get(settings.preset).check(settings)
    except StreamSamError as error:
        pytest.skip(str(error))
    measured = Fingerprint(**case["fingerprint"])
    assert measured.distance_db(settings) <= measured.tolerance_db, stale


@pytest.mark.slow
def test_a_fingerprint_notices_a_change_of_code(monkeypatch):
    measured = Fingerprint(**docs.cases()["strong gender"]["fingerprint"])
    monkeypatch.setattr("streamsam.engines.spectral.shift.OWN_FORMANT_STEP", 0.075)  # formants move 5% less
    assert measured.distance_db(Settings(preset="strong")) > measured.tolerance_db
