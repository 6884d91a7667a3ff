"""The confirming page, in headless Chromium."""

import shlex
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam.cli.main import main
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.turns.confirm_page import confirming_page
from streamsam.files.interview.turns.confirming import LONGEST_S, SHORTEST_S, in_pieces
from streamsam.speech.text.words import Word
from streamsam.speech.turns import Turn
from tests.files.helpers import read
from tests.files.interview.scenes import during

NAME = "-a $b <img src=x> 'é.wav"
MARKUP = "</script><b>$data"


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(offline=True)
        page.set_default_timeout(120_000)
        yield page


@pytest.mark.slow
def test_only_what_was_heard_and_kept_stays_raw_after_the_pages_own_command(page, talk):
    sound, _ = talk
    turns = [Turn(0.5, 4.5, 1, doubt=0.1), Turn(5, 9.5, 2), Turn(10, 11, 1, doubt=0.4), Turn(11.5, 13.5, 1)]
    Path("in.wav").rename(NAME)
    html = confirming_page(Passes(NAME), turns, [Word(1, 2, "Hello"), Word(10, 11, MARKUP)])
    Path("page.html").write_text(html, encoding="utf-8")
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(Path("page.html").absolute().as_uri())
    assert page.inner_text("#name") == NAME and "Hello" in page.inner_text("#people")
    assert "--only" not in page.inner_text("#command")

    page.get_by_label("Leave person 1 as recorded").check()
    assert page.get_by_label("Leave person 2 as recorded").is_disabled()
    page.click("#start")
    assert page.inner_text("#words") == MARKUP
    for _ in range(3):  # held down
        page.keyboard.down("k")
    page.keyboard.up("k")
    page.locator("#words", has_text="Hello").wait_for()  # once it has played to its end
    assert "2 stretches (6 s) to go" in page.inner_text("#summary")
    for key in ("k", "k", "Backspace", "m"):
        page.keyboard.press(key)
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(download.value.suggested_filename)
    assert not errors and [url for url in requests if not url.startswith(("data:", "blob:"))] == [page.url]

    command = shlex.split(page.inner_text("#command"))
    assert main([*command[1:], "--preset", "toy"]) == 0
    out = read(command[3])[0][:, 0]
    is_raw = [abs(during(out - sound, turn, margin_s=0.1)).max() < 1e-3 for turn in turns]
    assert is_raw == [False, False, True, False]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(1, 9000), st.lists(st.integers(0, 9000), unique=True))
def test_a_long_turn_is_cut_into_pieces_that_cover_it(length, edges):
    turn = Turn(0, length / 100, 1, doubt=0.2)
    pieces = in_pieces([turn], [Word(a / 100, b / 100, "a") for a, b in pairwise(sorted(edges))])
    assert replace(pieces[0], end_s=pieces[-1].end_s) == turn
    assert all(before.end_s == after.start_s for before, after in pairwise(pieces))
    assert all(min(SHORTEST_S, turn.seconds) - 0.02 < piece.seconds < LONGEST_S + 0.02 for piece in pieces)
