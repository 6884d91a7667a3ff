"""Headless Chromium records as Meet or Teams would."""

import pytest

from tests.live.rig import is_masked, raw_ms, running
from tests.rigs.browser import CHROMIUM, browser
from tests.rigs.sound_server import RATE, wait_for


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed; run: sudo apt-get install chromium")
def test_chromium_gets_the_masked_voice_whichever_microphone_it_picks(server):
    with running(), browser(server) as record:
        for label in (None, "StreamSAM Microphone", "mic"):

            def hears_the_masked_voice(label=label):
                sound = record(label, 0.8)
                assert raw_ms(sound[RATE // 2 if label == "mic" else 0 :]) == 0
                return is_masked(sound[-RATE // 4 :])

            wait_for(hears_the_masked_voice, "the page to record a voice", timeout_s=120)
