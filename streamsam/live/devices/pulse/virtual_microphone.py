"""StreamSAM Microphone: makes it, plays into it, and keeps apps on it."""

from collections.abc import Collection
from contextlib import suppress
from subprocess import SubprocessError

from filelock import FileLock

from streamsam.live.devices.pulse.connection import MONO, Connection, labelled, quoted
from streamsam.live.devices.pulse.loopback import WatchedLoopback
from streamsam.live.devices.pulse.pinning import pin_on_pipewire, pin_on_pulseaudio
from streamsam.live.devices.pulse.pipe import PipePlayback, pipe_path
from streamsam.live.devices.pulse.wiring import QUIETEST_VOLUME, Stream, app_name, is_muted, is_ours, names
from streamsam.live.devices.system import (
    DEVICE_RATE,
    FEED_LABEL,
    FEED_SINK,
    VIRTUAL_LABEL,
    VIRTUAL_SOURCE,
    Device,
    DeviceError,
    Playback,
    SoundSystem,
)
from streamsam.live.folders import runtime_folder

OLDEST_PIPEWIRE = (0, 3, 65)
LAST_PIPEWIRE_WITH_LEAKY_LOOPBACK = (0, 3, 71)  # a pause or a late cycle can cost it a buffer for good


class VirtualMicrophone:
    """A pipe on PulseAudio. On PipeWire a loopback, since its pipe source can stall or hold back 171 ms."""

    def __init__(self, server: Connection) -> None:
        self.rebuilds = 0  # how many virtual microphones this connection has known
        self.listening: dict[int, Stream] = {}  # the streams last seen on it
        self._server = server
        self._pinned: set[int] = set()
        self._loopback: WatchedLoopback | None = None
        self._index: int | None = None

    def check(self) -> None:
        if self._server.is_pipewire and self._server.pipewire_version < OLDEST_PIPEWIRE:
            oldest = ".".join(map(str, OLDEST_PIPEWIRE))
            raise DeviceError(
                f"{self._server.name} is too old for {VIRTUAL_LABEL}. "
                f"Use PipeWire {oldest} or later, or PulseAudio"
            )

    def provide(self) -> None:
        """Take over what an earlier run left, load what is missing, and bring back apps that were moved."""
        self.check()
        with FileLock(runtime_folder() / "virtual.lock"):  # the session and the guard both see to it
            self._load()
        with self._server.asking(f"{VIRTUAL_LABEL} has gone") as pulse:
            index = pulse.get_source_by_name(VIRTUAL_SOURCE).index
        if index != self._index:
            self._index, self.rebuilds = index, self.rebuilds + 1
            self._pinned.clear()
            for stream in self.listening:
                with suppress(DeviceError), self._server.asking() as pulse:  # it has ended, or may not move
                    pulse.source_output_move(stream, index)

    def open(self, system: SoundSystem) -> Playback:
        if not self._server.is_pipewire:
            return PipePlayback()
        feed = Device(FEED_SINK, FEED_LABEL)
        if self._server.pipewire_version > LAST_PIPEWIRE_WITH_LEAKY_LOOPBACK:
            return system.open_playback(feed)
        if self._loopback and self._loopback.stalled:
            with self._server.asking() as pulse:  # this gives it new buffers, and apps stay where they are
                index = pulse.get_sink_by_name(FEED_SINK).index
                pulse.sink_suspend(index, True)
                pulse.sink_suspend(index, False)
        self._loopback = WatchedLoopback(system, feed, Device(VIRTUAL_SOURCE, VIRTUAL_LABEL))
        return self._loopback

    def pin_listeners(self, exempt: Collection[str] = ()) -> tuple[str, ...]:
        """Keep the apps of the last survey on it; return those that might still move."""
        pin = pin_on_pipewire if self._server.is_pipewire else pin_on_pulseaudio
        self._pinned &= self.listening.keys()
        spared = {app.strip().casefold() for app in exempt}
        loose = {i: x for i, x in self.listening.items() if app_name(x).casefold() not in spared}
        for index in loose.keys() - self._pinned:
            with suppress(DeviceError, KeyError, OSError, SubprocessError), self._server.asking() as pulse:
                if pin(pulse, loose[index]):
                    self._pinned.add(index)
        return names([stream for index, stream in loose.items() if index not in self._pinned])

    def unmute(self) -> None:
        """Undo what the system's mixer has done to silence it."""
        wiring = self._server.wiring()
        devices = [x for x in (*wiring.sources, *wiring.sinks) if x.name in (VIRTUAL_SOURCE, FEED_SINK)]
        with self._server.asking() as pulse:
            for item in filter(is_muted, [*devices, *filter(is_ours, wiring.playbacks)]):
                pulse.mute(item, False)
                if max(item.volume.values, default=1) <= QUIETEST_VOLUME:
                    pulse.volume_set_all_chans(item, 1.0)

    def _load(self) -> None:
        loaded, wanted = dict(self._server.modules()).get(VIRTUAL_SOURCE), self._module()
        if loaded and (loaded.name, loaded.argument) != wanted:
            raise DeviceError(
                f"a different {VIRTUAL_LABEL} is loaded. Leave the call, then run: streamsam cleanup"
            )
        if not loaded:
            if VIRTUAL_SOURCE in self._server.device_names():
                raise DeviceError(f"another program has a sound device named {VIRTUAL_SOURCE!r}; remove it")
            self._server.load(VIRTUAL_SOURCE, *wanted)

    def _module(self) -> tuple[str, str]:
        """The name and the arguments of the module that makes it."""
        if not self._server.is_pipewire:
            source = f"source_name={VIRTUAL_SOURCE} {MONO} source_properties={labelled(VIRTUAL_LABEL)}"
            pipe = f"file={quoted(str(pipe_path()))} format=float32le rate={DEVICE_RATE}"
            return "module-pipe-source", f"{source} {pipe}"
        # One module is both the sink that we play to and the source, so the source has no link that could
        # fall back on the speakers' sound. A remapped source has, and takes no node.dont-fallback for it.
        feed = labelled(FEED_LABEL, f"node.name={FEED_SINK}", "media.class=Audio/Sink", "priority.session=0")
        source = labelled(VIRTUAL_LABEL, f"node.name={VIRTUAL_SOURCE}", "media.class=Audio/Source")
        ends = f"source_output_properties={feed} sink_input_properties={source}"
        return "module-loopback", f"rate={DEVICE_RATE} {MONO} {ends}"
