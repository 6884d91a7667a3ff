"""What users stored with version 1 still opens whole. The first release wrote the samples.

The model is an untrained profiler, eight units wide, for an attribute of the user's own.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from streamsam import Calibration, Masker
from streamsam.speech.profiler import Profiler
from tests.voices import sample

SAMPLES = Path(__file__).parent / "version_1"


def test_a_calibration_opens_and_is_saved_as_it_was(tmp_path):
    file = SAMPLES / "calibration.json"
    stored, calibration = json.loads(file.read_bytes()), Calibration.load(file)
    assert (calibration.pitch_hz, list(calibration.envelope_db)) == (
        stored["pitch_hz"],
        stored["envelope_db"],
    )
    assert Masker(preset="strong", calibration=file).learned() == calibration
    calibration.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == stored


def test_a_model_folder_gives_the_answer_that_it_gave_then():
    reading = Profiler(SAMPLES / "model").read([sample()], 16000)
    assert reading == {"place": pytest.approx({"indoors": 0.964, "street": 0.036}, abs=0.002)}


def test_a_model_folder_can_still_be_masked_against():
    sound, model = sample()[:32000], SAMPLES / "model"

    def street_after_aiming_at(place):
        masked = Masker(preset="subtle", model=model, hide="place", goal={"place": place}).process(sound)
        assert np.isfinite(masked).all()
        return Profiler(model).read([masked], 16000)["place"]["street"]

    assert street_after_aiming_at("street") > street_after_aiming_at("indoors")
