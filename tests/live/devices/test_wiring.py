"""Which streams are apps, on layouts that a test server cannot show."""

from itertools import count
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from streamsam.live.devices.pulse.wiring import LINK_GROUP, NONE, Wiring, names

_indices = count()


def item(name, properties=None, **fields):
    usual = {"owner_module": NONE, "monitor_of_sink": NONE, "monitor_of_sink_name": None, "card": NONE}
    return SimpleNamespace(index=next(_indices), name=name, proplist=properties or {}, **usual | fields)


def stream(app, group=None, process="7", **fields):
    properties = {LINK_GROUP: group} if group else {"application.process.id": process}
    return item(
        app, properties | fields.pop("properties", {}) | {"application.name": app}, client=1, **fields
    )


def wiring(microphone, sources, recordings, sinks=(), playbacks=()):
    lists = {"sources": sources, "recordings": recordings, "sinks": list(sinks), "playbacks": list(playbacks)}
    return Wiring(**lists, default_source=None, default_sink=None, microphone=microphone)


def test_a_call_that_plays_to_an_echo_cancellers_sink_or_reference_is_no_feeder():
    mic, cancelled = item("mic"), item("cancelled", {LINK_GROUP: "echo"})
    speakers, echo_sink = item("speakers"), item("echo_sink", {LINK_GROUP: "echo"})
    monitor = item("speakers.monitor", monitor_of_sink=speakers.index)
    recordings = [stream("Canceller", "echo", source=source.index) for source in (mic, monitor)]
    recordings.append(stream("Zoom", source=mic.index))
    playbacks = [stream("Zoom", sink=sink.index) for sink in (speakers, echo_sink)]
    seen = wiring("cancelled", [mic, cancelled, monitor], recordings, [speakers, echo_sink], playbacks)
    assert (names(seen.apps), names(seen.feeders), seen.raw) == (("Zoom",), ("Canceller",), [mic, cancelled])


def test_a_program_that_plays_the_microphone_to_us_is_a_feeder_unless_it_plays_to_a_sound_card():
    for card, feeders in [(NONE, ("Effects",)), (0, ())]:
        mic, sink = item("mic"), item("sink", card=card)
        monitor = item("sink.monitor", monitor_of_sink=sink.index)
        recordings = [stream(app, source=mic.index) for app in ("Effects", "Zoom")]  # in two sandboxes
        seen = wiring(monitor.name, [mic, monitor], recordings, [sink], [stream("Effects", sink=sink.index)])
        assert names(seen.feeders) == feeders
        assert "Zoom" in names(seen.apps)


def test_a_level_meter_is_no_call():
    ours = item("streamsam")
    recordings = [
        stream("Mixer", source=ours.index, resample_method="peaks"),
        stream("Panel", source=ours.index, resample_method=None, properties={"node.rate": "1/25"}),
        stream("Zoom", source=ours.index, resample_method=None, properties={"node.rate": "1/48000"}),
    ]
    assert wiring(None, [ours], recordings).calls() == ("Zoom",)


@given(st.lists(st.lists(st.integers(0, 6), max_size=2), min_size=5, max_size=5), st.integers(0, 6))
def test_no_source_that_a_real_microphone_reaches_counts_as_masked(inputs, chosen):
    """Five filters, wired at random, loops too, behind a microphone and the virtual one."""
    sources = [item("mic"), item("streamsam"), *(item(f"f{n}", {LINK_GROUP: f"f{n}"}) for n in range(5))]
    edges = [(start, n + 2) for n, starts in enumerate(inputs) for start in starts]
    recordings = [stream("Filter", sources[end].name, source=sources[start].index) for start, end in edges]
    reached = {0}
    for _ in sources:
        reached |= {end for start, end in edges if start in reached}
    seen = wiring(sources[chosen].name, sources, recordings)
    assert all(sources[n] in seen.raw for n in reached)
    assert seen.apps == []
