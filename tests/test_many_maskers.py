"""Several streams in one process, as in a server: in a MaskerPool, or each in a Masker."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest

from streamsam import Masker, MaskerPool, SettingsError
from streamsam.dsp import pcm
from streamsam.runtime.graph import Graph
from streamsam.runtime.model import load_model
from tests.voices import sample

each_preset = pytest.mark.parametrize("preset", ["strong", pytest.param("revoice", marks=pytest.mark.slow)])


@each_preset
def test_a_pool_gives_each_stream_what_a_masker_gives(preset):
    sound, options = sample()[:6000], [{"seed": 1}, {"seed": 2, "latency": "low", "sample_format": "alaw"}]
    blocks = [sound, pcm.encode(sound[:5000], "alaw")]
    with MaskerPool(preset=preset) as pool:
        streams = [pool.add(**own) for own in options]
        outs = pool.process(dict(zip(streams, blocks, strict=True)))
        assert pool.latency_samples == pool[streams[0]].latency_samples > pool[streams[1]].latency_samples
        for stream, own, block in zip(streams, options, blocks, strict=True):
            masker = Masker(preset=preset, **own)
            assert np.array_equal(outs[stream], masker.process(block))
            assert np.array_equal(pool.flush(stream), masker.flush())
    assert len(pool) == 0


def test_a_wrong_block_or_id_moves_no_stream():
    pool, sound = MaskerPool(preset="strong", seed=1), sample()[:4000]
    good, bad, gone = pool.add(), pool.add(), pool.add()
    pool.remove(gone)
    for wrong, cause in ({bad: np.zeros((9, 2))}, "mono"), ({gone: sound}, "no stream"):
        with pytest.raises(SettingsError, match=cause):
            pool.process({good: sound} | wrong)
    assert np.array_equal(pool.process({good: sound})[good], Masker(preset="strong", seed=1).process(sound))
    assert pool.add() != gone


@pytest.mark.parametrize("options", [{"preset": "subtle"}, {"sample_rate": 8000}, {"colour": 1}])
def test_a_stream_that_does_not_fit_its_pool_is_refused(options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        MaskerPool(preset="strong").add(**options)


@each_preset
def test_a_second_masker_loads_no_weights(preset, monkeypatch):
    sound = sample()[:8000]
    first = Masker(preset=preset, seed=1).process(sound)
    monkeypatch.delattr(onnxruntime, "InferenceSession")
    assert np.array_equal(Masker(preset=preset, seed=1).process(sound), first)


@each_preset
def test_maskers_on_threads_give_what_each_gives_alone(preset):
    sounds = np.split(sample()[:24000], 3)

    def masked(sound):
        masker = Masker(preset=preset, seed=1)
        return np.concatenate([masker.process(block) for block in np.split(sound, 25)])

    with ThreadPoolExecutor(3) as threads:
        assert np.array_equal(list(threads.map(masked, sounds)), list(map(masked, sounds)))


def test_other_threads_run_while_a_network_does():
    """Python is told never to switch threads by itself, so only a release of the GIL lets the other in."""
    graph, go, ran = Graph(load_model(), "step", 64), threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(graph.run() or ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
