"""Meters and "try my voice", as the window uses them."""

import numpy as np
import pytest

from streamsam.calibration import Calibration
from streamsam.errors import StreamSamError
from streamsam.live.audio.engine_updater import build_engine
from streamsam.live.audio.figures import COLUMN_BANDS, Trial
from streamsam.live.control.config import Config
from streamsam.live.control.paths import calibration_file
from streamsam.live.control.voices import add_voice, seed_for
from streamsam.live.devices.system import DEVICE_RATE
from streamsam.settings import Settings
from tests.live.fakes import steady
from tests.live.rig import PITCH_HZ, TOY, is_masked, pitch_hz, raw_ms, status_when, strongest_hz, voice
from tests.rigs.sound_server import wait_for
from tests.toy_preset import toy_pitch_hz

SHORT = voice()[: DEVICE_RATE // 5]


def record(system, client, said):
    client.record_trial(len(said) / DEVICE_RATE)
    heard = system.say(said)
    assert client.status().trial == Trial.READY
    return heard


def played(system, client, output="speakers", **options):
    client.play_trial(**options, output=output)
    status_when(lambda status: status.trial == Trial.READY)
    return system.take(output)


def test_meters_count_as_listening_while_they_are_polled(system, start):
    client = start()
    system.change(listeners=())
    client.feed(readings=False)
    system.say(steady(0.3))
    feed = client.feed(readings=False)
    assert (round(feed.input_db), round(feed.output_db)) == (-8, -14)
    assert len(feed.columns_before) == len(feed.columns_after) == 15
    assert len(feed.columns_after[0]) == COLUMN_BANDS
    system.clock.now += 1.1
    status_when(lambda status: status.idle)


@pytest.mark.slow
def test_readings_arrive_once_the_profiler_has_loaded(system, start):
    client = start(build=build_engine)

    def reading():
        client.feed()
        system.say(SHORT)
        return client.feed().reading_before

    assert sum(wait_for(reading, timeout_s=300)["gender"].values()) == pytest.approx(1)


def test_one_recording_serves_the_calls_voice_and_any_other_on_a_chosen_output(system, start):
    client, name = start(build=build_engine), add_voice()
    in_call = record(system, client, SHORT)
    in_step = in_call[build_engine(TOY).latency_samples :]
    assert np.allclose(played(system, client, masked=True)[: len(in_step)], in_step, atol=1e-4)
    other = played(system, client, "headphones", masked=True, named_voice=name)
    assert strongest_hz(other) == pytest.approx(toy_pitch_hz(seed_for(name)), abs=10)
    assert strongest_hz(system.say(SHORT)) == pytest.approx(strongest_hz(in_call), abs=10)
    assert np.array_equal(played(system, client, masked=False)[: len(SHORT)], SHORT)
    assert not system.take("call").any()


@pytest.mark.slow
def test_a_preview_of_another_preset_sounds_like_a_call_with_it_and_a_trial_calibrates(system, start):
    client = start(Config(settings=TOY.changed(seed=4)), build=build_engine, muted=True)
    assert not record(system, client, voice()).any()
    preview = played(system, client, masked=True, preset="strong")[: len(voice())]
    client.keep_trial()
    assert Calibration.load(calibration_file()).pitch_hz == pytest.approx(PITCH_HZ, rel=0.1)
    assert list(calibration_file().parent.iterdir()) == [calibration_file()]  # and no audio
    client = start(Config(settings=Settings(preset="strong", seed=4)), build=build_engine, muted=False)
    assert is_masked(preview)
    assert pitch_hz(preview) == pytest.approx(pitch_hz(system.say(voice())), rel=0.04)


def test_a_trial_is_never_played_where_the_call_may_hear_it(system, start):
    client = start(Config(settings=TOY, output="headphones"), build=build_engine)
    with pytest.raises(StreamSamError, match="record one first"):
        client.play_trial(masked=True)
    record(system, client, SHORT)
    for masked in (False, True):
        for output in ("cable", "headphones"):
            with pytest.raises(StreamSamError, match="leads to the call"):
                client.play_trial(masked=masked, output=output)
    system.change(output_listeners=("Screen share",))
    with pytest.raises(StreamSamError, match="Screen share records"):
        client.play_trial(masked=False)
    assert raw_ms(played(system, client, masked=True)) == 0
    client.forget_trial()
    with pytest.raises(StreamSamError, match="record one first"):
        client.play_trial(masked=True)
