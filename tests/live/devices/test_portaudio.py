"""The streams that Windows and macOS use, run through ALSA's plugin for the private PulseAudio."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.errors import StreamSamError
from streamsam.live.control.config import Config
from streamsam.live.devices.ring import Ring
from tests.live.rig import TOY, hears, is_masked, is_silent, ours, raw_ms, running


@pytest.fixture
def portaudio():
    try:
        from streamsam.live.devices import portaudio
    except StreamSamError as error:
        pytest.skip(str(error))
    return portaudio


class Card:
    """Stands in for PortAudio: the test calls the callback."""

    active = True

    def open(self, callback, channels):
        self._callback = callback
        return self

    def exchange(self, block, *, late=False):
        self._callback(block, len(block), None, SimpleNamespace(input_overflow=late, output_underflow=late))
        return block


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 12))))
def test_a_ring_gives_back_in_order_what_it_had_room_for(steps):
    ring, inside, said = Ring(8, 2), [], 0
    for writes, count in steps:
        block = np.arange(said, said + count, dtype=np.float32)[:, None] * [1, -1]
        if writes:
            stored = ring.write(block)
            assert stored == min(count, 8 - len(inside))
            inside, said = inside + block[:stored].tolist(), said + count
        else:
            assert block[: ring.read_into(block)].tolist() == inside[:count]
            inside = inside[count:]


def test_capture_hears_any_channel_holds_a_bounded_backlog_and_counts_what_is_lost(portaudio):
    capture = portaudio.PortAudioCapture((card := Card()).open, 4)
    tone = np.sin(np.arange(480, dtype=np.float32))
    block = card.exchange(np.outer(tone, [0, 0, 1, 0]))
    assert np.allclose(capture.read(0), tone) and capture.glitches == 0
    card.exchange(block, late=True)
    assert capture.glitches == 1
    for _ in range(portaudio.RING_FRAMES // 480):
        card.exchange(block)
    assert (len(capture.read(0)), capture.glitches) == (portaudio.RING_FRAMES, 2)
    card.active = False
    with pytest.raises(StreamSamError, match="has stopped"):
        capture.read(0)


def test_playback_fills_up_with_silence_and_counts_underflows(portaudio):
    playback = portaudio.PortAudioPlayback((card := Card()).open)
    playback.write(np.array([1, 2, 3], np.float32))
    assert card.exchange(np.full((5, 1), 9, np.float32), late=True)[:, 0].tolist() == [1, 2, 3, 0, 0]
    assert (playback.queued(), playback.glitches) == (0, 1)


def test_portaudio_carries_masked_sound(one_server, portaudio):
    PortAudio = portaudio.PortAudio
    if "pulse" not in [device.name for device in PortAudio().survey().microphones]:
        pytest.skip("ALSA has no pulse device; run: sudo apt-get install libasound2-plugins")
    cable = one_server.record("speakers.monitor")
    with running(Config(settings=TOY, output="pulse"), microphone="pulse", connect=PortAudio) as client:
        hears(cable, is_masked)
        assert client.status().listeners is None
        client.mute()
        hears(cable, is_silent)
    assert raw_ms(cable.since()) == 0
    assert not ours(one_server)
