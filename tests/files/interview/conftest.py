import pytest

from streamsam.files.interview.turns.turn_files import write_turns
from tests.files.helpers import write
from tests.files.interview.scenes import conversation
from tests.toy_preset import toy_preset


@pytest.fixture(autouse=True)
def talk(tmp_path, monkeypatch):
    """in.wav and in.rttm in the current folder, and the toy preset. Gives the sound and the turns."""
    monkeypatch.chdir(tmp_path)
    tracks, turns = conversation()
    write(tmp_path / "in.wav", tracks.sum(axis=1), subtype="FLOAT")
    write_turns("in.rttm", turns)
    with toy_preset():
        yield tracks.sum(axis=1), turns
