"""Keeps ledgers out of the user's own folders, and offers the stand-in engine."""

import pytest

from streamsam.driver import Driver
from tests.files.helpers import Inverter


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def engines(monkeypatch):
    """Puts Inverters in the engines' place, and lists those that were made."""
    made = []

    def add(driver, settings, preview=()):
        made.append(Inverter(settings, driver.sample_rate, preview))
        return driver.adopt(made[-1])

    monkeypatch.setattr(Driver, "add", add)
    return made
