"""A call with the real models: the engine alone, and `streamsam live` on a private sound server."""

from contextlib import closing

import numpy as np
import pytest

from streamsam.engines import registry
from streamsam.live.control.client import Client
from tests.live.rig import needs
from tests.rigs.sound_server import RATE, SoundServer, wait_for


def test_the_engine_of_a_call_says_the_words_again(tiny, say):
    with closing(registry.get("respeak").for_call(tiny, RATE)) as engine:
        said = [*map(engine.process, np.array_split(say("Good morning to you.", RATE), 100)), engine.flush()]
    assert "morning" in " ".join(word.text for word in registry.word_finder().heard_words(tiny, said, RATE))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [needs("pulse")])
def test_a_call_hears_the_stock_voice_with_push_to_talk(tiny, say, kind):
    speech = np.pad(say("Good morning to you.", RATE), RATE // 2)
    pilot = 0.02 * np.sin(2 * np.pi * 15_000 * np.arange(len(speech)) / RATE)  # no stock voice has this

    with SoundServer(kind) as server:
        server.start_live("--preset", "respeak", "--recogniser", "tiny")
        client, call = Client(timeout_s=60), server.record("streamsam", app="Zoom")
        wait_for(lambda: not client.status().idle, "the microphone to open")
        client.mute(False)
        server.speak(speech + pilot, loop=False).wait(60)
        client.mute(True, finish=True)
        wait_for(lambda: client.status().phrases, "a phrase", timeout_s=90)
        wait_for(lambda: np.abs(call.since()).max() > 0.2, "the voice to reach the call")
        call.next(1.0)
        spectrum = np.abs(np.fft.rfft(heard := call.since())) / len(heard)
        assert spectrum[np.abs(np.fft.rfftfreq(len(heard), 1 / RATE) - 15_000) < 20].max() < 5e-5
        assert client.status().fault is None
