"""What a call needs of the presets that ship, sample for sample."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from streamsam.engines import registry
from streamsam.live.audio.engine_updater import build_engine
from streamsam.live.audio.trial import preview
from streamsam.live.control.config import Config
from streamsam.live.devices.system import BLOCK, DEVICE_RATE
from streamsam.settings import Settings
from tests import voices
from tests.live.fakes import FakeSystem, steady
from tests.live.rig import PITCH_HZ, is_masked, marked, pitch_hz, raw_ms, running, voice

pytestmark = pytest.mark.slow
FIXED_DELAY = [preset.name for preset in registry.offered() if preset.fixed_delay]


def test_changes_in_mid_sentence_make_no_click_and_pass_no_raw_frame(system, start):
    time_s = np.arange(DEVICE_RATE * 3 // 10) / DEVICE_RATE
    vowel = marked(sum(0.15 / k * np.sin(2 * np.pi * PITCH_HZ * k * time_s + k * k) for k in range(1, 12)))
    client = start(Config(settings=Settings(preset="strong", seed=1)), build=build_engine)
    heard = [system.say(vowel) for _ in range(3)][-1:]
    for change in [
        {"hide": ["age"]},
        {"preset": "subtle"},
        {"hide": ["identity"]},
        {"steps": 1},
        {"seed": 2},
    ]:
        for changes in (change, Settings(preset="strong").public_options()):
            client.update(**changes)
            heard.append(system.say(vowel))
    sound = np.concatenate(heard)
    assert min(part.std() for part in heard) > 0.01
    assert raw_ms(sound) == 0
    # A step in the waveform shows above 8 kHz, where masked sound has nothing.
    # One as high as the sound reads 0.5.
    assert np.abs(np.diff(sound, 10)).max() / 252 / sound.std() < 0.02


def test_a_new_latency_keeps_masking_from_the_first_sound(system, start):
    client = start(Config(settings=Settings(preset="strong", seed=1)), build=build_engine)
    system.say(voice())
    assert client.update(latency="low").settings.latency == "low"
    assert is_masked(system.say(voice()[: DEVICE_RATE * 4 // 10]))


@pytest.mark.parametrize("preset", FIXED_DELAY)
def test_push_to_talk_keeps_the_last_syllable_and_the_preview_has_the_voice_of_the_call(
    system, start, preset
):
    speech = voices.sample(DEVICE_RATE)[: 2 * DEVICE_RATE].reshape(-1, BLOCK)
    said = speech[: 100 + speech[100:].std(axis=1).argmax() + 1].ravel()  # it ends in mid-vowel
    settings = Settings(preset=preset, seed=3)
    client = start(Config(settings=settings), build=build_engine, muted=True)
    client.talk(60)
    heard = system.say(said)
    client.mute(finish=True)
    heard = np.concatenate([heard, system.say(speech[:50].ravel())])
    engine = build_engine(settings)
    engine.process(said)
    inside, end = engine.flush(), len(said) + engine.latency_samples
    assert heard[len(said) : end].std() > 0.9 * inside.std() > 0.001
    assert not heard[end + 6 * BLOCK :].any()
    assert pitch_hz(preview(said, settings)) == pytest.approx(
        pitch_hz(heard[end - len(said) : end]), rel=0.08
    )


def test_noise_never_repeats_after_an_unmute_or_in_another_call_with_the_same_voice(system, start):
    config, noises = Config(settings=Settings(preset="none", noise="uniform", seed=5)), []
    time_s = np.arange(DEVICE_RATE // 2, dtype=np.float32) / DEVICE_RATE
    for _ in range(2):
        client = start(config, build=build_engine, muted=False)
        for _ in range(2):
            client.mute(False)
            tone = 0.3 * np.sin(2 * np.pi * (200 + len(noises)) * time_s)  # nobody says the same thing twice
            spectrum = np.fft.rfft(system.say(tone) * np.hanning(len(tone)))
            noises.append(spectrum[len(spectrum) // 24 :].real)  # above 1 kHz, there is only the noise
            client.mute()
            system.say(steady(0.05, 0))
    assert np.abs(np.corrcoef(noises) - np.eye(4)).max() < 0.2


def slow_work_on_the_audio_thread():
    """In a new process, where nothing is loaded yet: what the audio thread opens, imports or builds."""
    import onnxruntime

    found = []

    def note(what):
        if threading.current_thread().name == "audio":
            found.append(what)

    new_session = onnxruntime.InferenceSession.__init__
    onnxruntime.InferenceSession.__init__ = lambda *a, **k: note("session") or new_session(*a, **k)
    sys.addaudithook(
        lambda name, args: name in ("open", "import", "os.listdir") and note(f"{name} {args[0]}")
    )
    stat = os.stat
    os.stat = lambda path, **options: note(f"stat {path}") or stat(path, **options)

    system, speech = FakeSystem(), voices.sample(DEVICE_RATE)[: DEVICE_RATE * 6 // 10]
    everything = {
        "preset": "strong",
        "hide": ["gender", "age", "accent", "emotion", "identity"],
        "goal": "flip",
        "steps": 2,
    }
    changes = [everything, {"noise": "mixture"}, {"noise": "adaptive"}, {"seed": 3}]
    changes += [{"preset": "subtle", "hide": ["age"], "phase": "input"}]
    changes += [Settings(preset=name).public_options() for name in FIXED_DELAY]
    with running(
        Config(settings=Settings(preset="subtle")), connect=lambda: system, clock=system.clock
    ) as client:
        for change in [{}, *changes]:
            client.update(**change)
            system.say(speech)
            client.mute()
            system.say(speech[:960])
            client.mute(False)
            system.say(speech[:4800])
            assert client.status().fault is None
    return found


def test_the_audio_thread_reads_no_file_and_builds_nothing(home):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(slow_work_on_the_audio_thread).result() == []
