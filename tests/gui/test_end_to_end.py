"""The real command, window, engine and sound server."""

import numpy as np
import psutil
import pytest
from scipy import signal

from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config
from tests import voices
from tests.rigs import screen, sound_server
from tests.rigs.sound_server import RATE, SoundServer, wait_for

PROBLEM = screen.MISSING or sound_server.missing("pulse")
TALK_KEY_BUTTON = (745, 302)


@pytest.mark.slow
@pytest.mark.skipif(bool(PROBLEM), reason=str(PROBLEM))
def test_a_call_from_start_to_quit():
    def hears_a_masked_voice():
        sound = call.next(0.6)
        energies = np.maximum(signal.fftconvolve(speech**2, np.ones(len(sound)), "valid"), 1e-3) * (
            sound @ sound
        )
        return (
            np.std(sound) > 0.005 and np.max(signal.correlate(speech, sound, "valid") ** 2 / energies) < 0.5
        )

    def hears_silence():
        return not call.next(0.4).any()

    with SoundServer("pulse") as server:
        server.speak(voices.sample(RATE))
        speech = np.tile(voices.sample(RATE), 2)
        desk = screen.Screen(server)
        window = desk.open_window()
        desk.await_state("Off")
        desk.press("space")  # Continue, with the recommended preset
        wait_for(lambda: load_config().window.get("welcomed"), "the first choice")
        desk.press("ctrl+3")  # the Controls page
        desk.xdotool("mousemove", "--window", desk.window, *TALK_KEY_BUTTON, "click", 1)
        desk.press("ctrl+F9")
        wait_for(lambda: "talk_key" in load_config().window, "the key to be remembered")
        desk.click_start()
        desk.await_state("Muted", timeout_s=120)
        call = server.record("streamsam", app="Zoom")
        wait_for(hears_silence, "silence")
        desk.xdotool("keydown", "ctrl+F9")
        wait_for(hears_a_masked_voice, "the voice, while the key is held", 90)
        desk.xdotool("keyup", "ctrl+F9")
        desk.await_state("Muted")
        desk.press("ctrl+shift+m")
        desk.await_state("Masking")

        server.unplug()
        desk.await_state("No microphone")
        wait_for(hears_silence, "silence")
        server.plug()
        desk.await_state("Masking")
        wait_for(hears_a_masked_voice, "the voice to return", 90)

        desk.press("ctrl+2")  # the page that asks most of the engine
        psutil.Process(window.pid).suspend()
        call.next(1.5)
        wait_for(hears_a_masked_voice, "the voice, with the window frozen", 90)
        psutil.Process(window.pid).resume()
        assert desk.launch().wait(120) == 0  # a second window gives way to the first

        desk.press("ctrl+q")
        question = wait_for(
            lambda: desk.xdotool("search", "--onlyvisible", "--name", "^StreamSAM$"), "a question"
        )
        desk.xdotool("windowfocus", "--sync", question)
        desk.press("Tab", "Tab", "space")  # from Cancel to Stop and quit
        assert window.wait(60) == 0
        assert not Client().running()
        assert call.source() == "streamsam"
        wait_for(hears_silence, "silence")
