"""What the session asks of a sound system, and how devices are chosen by name."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self

from streamsam.errors import StreamSamError

if TYPE_CHECKING:
    from streamsam.dsp.samples import Samples

DEVICE_RATE = 48_000  # every stream carries float32 at this rate; the sound system converts
BLOCK = DEVICE_RATE // 100
DIGITAL_SILENCE = 1e-7  # a peak below the noise of any microphone, and below the last bit of 24
CLIENT_NAME = "StreamSAM"
VIRTUAL_SOURCE = "streamsam"
VIRTUAL_LABEL = "StreamSAM Microphone"
FEED_SINK, FEED_LABEL = "streamsam_feed", "StreamSAM (internal, do not choose)"
STAND_IN = "streamsam_for_"  # begins the name of the filter that takes the place of a real microphone
ECHO_SOURCE, ECHO_SOURCE_LABEL = "streamsam_echo", "Unmasked voice (internal, do not choose)"
ECHO_SINK, ECHO_SPEAKERS_LABEL = "streamsam_speakers", "StreamSAM Speakers"
MIXER_MUTED = (
    f"{VIRTUAL_LABEL} is muted in the system's mixer, so you cannot be heard. Unmute it there, with the "
    "microphone key, or with: streamsam mute off --mixer"
)
START_SERVER = (
    "Start it with: systemctl --user start pipewire-pulse (or: pulseaudio --start). "
    "If neither is installed: sudo apt-get install pipewire-pulse wireplumber libpulse0"
)


class NoServer(StreamSamError):
    """The sound server cannot be reached."""

    def __init__(self) -> None:
        super().__init__(f"no PulseAudio or PipeWire server answers. {START_SERVER}")


class DeviceError(StreamSamError):
    """A device is missing or unsuitable, or its stream has ended."""


@dataclass(frozen=True)
class Device:
    name: str  # what flags, the settings file and the control channel take
    label: str  # what to show
    default: bool = False


class Capture(Protocol):
    glitches: int  # how often the sound system has reported lost sound

    def read(self, timeout_s: float) -> Samples:
        """All that has arrived, mixed down to mono. It waits for sound, and is empty after the timeout."""

    def close(self) -> None: ...


class Playback(Protocol):
    glitches: int

    def write(self, block: Samples) -> None:
        """Never blocks."""

    def queued(self) -> int:
        """The samples written that the device has not yet taken."""

    def close(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Survey:
    """The devices of one moment, and who records from them."""

    microphones: tuple[Device, ...] = ()
    outputs: tuple[Device, ...] = ()  # speakers and headphones
    other_inputs: tuple[Device, ...] = ()  # what outputs play; not offered, but taken by name
    virtual_inputs: tuple[Device, ...] = ()  # what carries the masked voice to the call
    virtual_outputs: tuple[Device, ...] = ()  # what feeds those
    listeners: tuple[str, ...] | None = None
    raw_listeners: tuple[str, ...] = ()
    output_listeners: tuple[str, ...] = ()  # apps that record what is played, as a screen share does
    mixer_muted: bool = False  # the system's mixer has muted the virtual microphone, or turned it right down
    muted_microphones: tuple[str, ...] = ()  # the names of the real ones of which that holds

    def microphone(self, name: str | None) -> Device:
        """The one of that name. For None, the default, or the only real one if the default is not real."""
        if name is None:
            chosen = [device for device in self.microphones if device.default] or self.microphones
            if len(chosen) == 1:
                return chosen[0]
            problem = "the system's default input is not a microphone" if chosen else "no microphone is found"
        elif _matches(name, self.virtual_inputs):
            problem = f"{name!r} carries StreamSAM's own output, so it cannot be the input"
        elif len(chosen := _matches(name, self.microphones, self.other_inputs)) == 1:
            return chosen[0]
        else:
            problem = f"{'more than one' if chosen else 'no'} microphone is named {name!r}"
        raise DeviceError(f"{problem}. {_listing('microphones', self.microphones)}")

    def output(self, name: str) -> Device:
        outputs = self.outputs + self.virtual_outputs
        if len(chosen := _matches(name, outputs)) == 1:
            return chosen[0]
        problem = f"{'more than one' if chosen else 'no'} output is named {name!r}"
        raise DeviceError(f"{problem}. {_listing('outputs', outputs)}")

    def speakers(self, name: str | None = None, *, but: str | None = None) -> Device:
        """An output that does not lead to the call, and is not labelled `but`.

        It is the one of that name, or else the default, or else the only one.
        """
        if name is not None:
            if (output := self.output(name)) in self.virtual_outputs:
                raise DeviceError(f"{output.label} leads to the call; choose your headphones or speakers")
            return output
        outputs = [device for device in self.outputs if device.label != but]
        chosen = [device for device in outputs if device.default] or outputs
        if len(chosen) != 1:
            raise DeviceError("make your headphones or speakers the system's default output")
        return chosen[0]


class SoundSystem(ABC):
    """Used from one thread. A stream belongs to whichever thread holds it, and never changes device."""

    name: str
    is_server = False

    @abstractmethod
    def survey(self) -> Survey: ...

    @abstractmethod
    def wait(self, timeout_s: float) -> bool:
        """Sleep, and say whether the devices or their users are known to have changed."""

    @abstractmethod
    def open_capture(self, microphone: Device) -> Capture: ...

    @abstractmethod
    def open_playback(self, output: Device) -> Playback: ...

    @abstractmethod
    def provide_virtual(self) -> str:
        """See that the virtual microphone exists, and return the name under which apps list it."""

    @abstractmethod
    def open_virtual(self) -> Playback: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def describe(device: Device) -> str:
    label = f"  ({device.label})" if device.label != device.name else ""
    return f"{'*' if device.default else ' '} {device.name}{label}"


def digital_silence_warning(microphone: Device) -> str:
    permission = {
        "darwin": "macOS sends this until the program that started StreamSAM is allowed in System Settings > "
        "Privacy & Security > Microphone. ",
        "win32": "Check that desktop apps are allowed in Settings > Privacy & security > Microphone. ",
    }
    return (
        f"{microphone.label} sends only digital silence, so you cannot be heard. "
        f"{permission.get(sys.platform, '')}The microphone may be muted by its own switch or in the system's "
        "sound settings, or it may be the wrong input. Some microphones also do this whenever you are quiet."
    )


def printable(text: str) -> str:
    """`text` without the control characters by which another program's name could redraw a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _matches(name: str, *groups: Sequence[Device]) -> list[Device]:
    devices = [device for group in groups for device in group]
    exact = [device for device in devices if device.name == name]
    return exact or [device for device in devices if device.label.casefold() == name.casefold()]


def _listing(title: str, devices: Sequence[Device]) -> str:
    return "\n".join([f"The {title} are:", *map(describe, devices)]) if devices else f"There are no {title}"
