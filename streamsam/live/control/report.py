"""A status in words. Commands and the window all start from `summarise`, so none can promise more."""

from dataclasses import dataclass
from typing import Literal

from streamsam.engines import registry
from streamsam.engines.preset import IDENTITY
from streamsam.live.control.status import State, Status, guard_warnings, raw_listener_warnings
from streamsam.live.devices.system import VIRTUAL_LABEL
from streamsam.live.routing.records import GuardReport, GuardState
from streamsam.typed_text import listed

Tone = Literal["good", "calm", "warning", "danger"]

_TITLES = {
    State.STARTING: "Starting",
    State.MASKING: "Masking",
    State.MUTED: "Muted",
    State.BYPASSED: "Bypassed",
}
_GUARD_STATES = {
    GuardState.ON: "The microphone guard is on: apps that ask for a real microphone get the masked voice.",
    GuardState.OFF: "The microphone guard is off: an app that opens a real microphone hears your raw voice.",
    GuardState.UNAVAILABLE: "The microphone is not guarded on this system: StreamSAM cannot see, move or "
    "mute an app that opens a real microphone, and does not change the default one.",
    GuardState.HOLDING: "StreamSAM ended without being stopped. The microphone guard holds, so apps hear "
    "silence until you start it again or end the guard.",
    GuardState.UNTIL_CALL_ENDS: "The microphone guard holds until the call ends, and apps hear silence.",
    GuardState.LAPSED: f"{VIRTUAL_LABEL} may still be the default, and real microphones may be suspended.",
}


@dataclass(frozen=True)
class Summary:
    tone: Tone  # "good" only while it masks identity too, with no danger and no warning
    title: str  # the state, and after "but" the worst that goes against it
    detail: str  # what the output carries
    note: str  # who listens, or after a fault the next step
    dangers: tuple[str, ...]  # the ways in which the raw voice gets out
    warnings: tuple[str, ...]  # all the others
    guard: tuple[str, ...] = ()  # `guard_lines`


def summarise(status: Status) -> Summary:
    fault, dangers = status.fault, status.dangers
    warnings = tuple(warning for warning in status.warnings if warning not in dangers)
    tone: Tone = "good" if status.state == State.MASKING and _hides_identity(status) else "calm"
    if fault or warnings or status.silent_input or status.mixer_muted:
        tone = "warning"
    if dangers or status.state == State.BYPASSED:
        tone = "danger"
    title = (fault.name if fault else _TITLES[status.state]) + _but(status)
    note = fault.next_step if fault else audience(status)
    return Summary(tone, title, _detail(status), note, dangers, warnings, tuple(guard_lines(status.guard)))


def _hides_identity(status: Status) -> bool:
    """Some presets set out to, and barely do."""
    settings = status.settings
    return IDENTITY in registry.get(settings.preset).always_hides


def _but(status: Status) -> str:
    if status.raw_listeners and status.state != State.BYPASSED:
        return ", but an app hears your raw voice"
    if status.bypassed and status.state != State.BYPASSED:
        return ", but bypass is on"
    if status.mixer_muted and status.state in (State.MASKING, State.BYPASSED):
        return ", but muted in the system's mixer"
    return ", but the microphone is silent" if status.silent_input and status.state == State.MASKING else ""


def _detail(status: Status) -> str:
    # Only if some app records our output, and none a real microphone, do we know what the call hears.
    known = status.listeners and not status.raw_listeners
    carries = "The call hears" if known else f"{status.output} carries"
    settings, preset = status.settings, registry.get(status.settings.preset)
    if status.state == State.BYPASSED:
        return "The call hears your RAW voice."
    if status.state == State.MUTED and status.finishing:
        return f"{carries} the end of what you said, and then silence."
    if status.state != State.MASKING or status.mixer_muted:
        return f"{carries} silence."
    if preset.about.only_adds_noise:
        return f"{carries} your own voice, with {settings.noise} noise added."
    if not preset.fixed_delay:
        return f"{carries} your words in another voice, {preset.about.delay} late."
    if _hides_identity(status):
        return f"{carries} your words in another voice."
    return f"{carries} your own voice, altered. You can still be recognised."


def audience(status: Status) -> str:
    if status.listeners is None:
        return f"StreamSAM cannot see which apps record. Check that your call app uses {status.output}."
    if status.listeners:
        return f"Listening to {status.output}: {', '.join(status.listeners)}."
    if status.raw_listeners:
        return f"Choose {status.output} in your call app."
    if status.guard.state == GuardState.ON:
        return "No app is listening."
    return f"No app is listening. Choose {status.output} in your call app."


def guard_lines(guard: GuardReport) -> list[str]:
    """The guard's state, and each app that is an exception to it. `guard_warnings` has what is amiss."""
    lines = [_GUARD_STATES[guard.state]]
    if guard.moved:
        lines.append(f"Moved off a real microphone: {listed(guard.moved)}.")
    if guard.feeders:
        lines.append(f"Left on a real microphone, to feed StreamSAM: {listed(guard.feeders)}.")
    if guard.allowed:
        lines.append(f"Allowed to hear your raw voice: {listed(guard.allowed)}.")
    return lines


def lone_guard_lines(guard: GuardReport) -> list[str]:
    """All that a command says of the guard while no session runs."""
    warnings = (*raw_listener_warnings(guard.exposed), *guard_warnings(guard))
    end = ["To give the microphone back now, run: streamsam guard end"] if guard.lingers else []
    return [*guard_lines(guard), *(f"Warning: {line}" for line in warnings), *end]


def headline(status: Status) -> str:
    summary, settings = summarise(status), status.settings
    preset = registry.get(settings.preset)
    if fault := status.fault:
        return f"{summary.title}: {fault.message}. {summary.detail} {fault.next_step}"
    if status.state != State.MASKING:
        return f"{summary.title}. {summary.detail}"
    if preset.about.only_adds_noise:
        return f"Adding {settings.noise} noise, and nothing else{_but(status)}."
    return f"Masking {', '.join(preset.hidden(settings))} ({preset.name}){_but(status)}."


def state_lines(status: Status) -> list[str]:
    """The least that a command may say of a session: the headline never goes without the warnings."""
    summary = summarise(status)
    return [headline(status), *(f"Warning: {line}" for line in summary.dangers + summary.warnings)]


def notices(status: Status) -> list[str]:
    """The lines worth printing whenever they change."""
    first, *warnings = state_lines(status)
    if status.state == State.STARTING:
        return [first, *warnings]
    microphone = status.microphone and f"Microphone: {status.microphone.label}."
    lines = [first, microphone, _voice(status), audience(status), *guard_lines(status.guard), *warnings]
    lines += [status.caution, advice(status)]
    return [line for line in lines if line]


def _voice(status: Status) -> str | None:
    if not registry.get(status.settings.preset).draws_voice:
        return None
    if status.voice is None:
        return "Voice: not a named one. To keep it for later calls, run: streamsam voices keep NAME"
    return f"Voice: {status.voice}."


def advice(status: Status) -> str | None:
    """Points to the recommended preset, unless this one protects as well or better."""
    best, ranked = registry.recommended(), [preset.name for preset in registry.offered()]
    if status.settings.preset in ranked[ranked.index(best.name) :]:
        return None
    return (
        f"Recommended: the {best.name} preset protects more, with a delay of {best.about.delay}. "
        f"To switch, run: streamsam set --preset {best.name}"
    )


def figures(status: Status) -> str:
    if status.idle:
        return "Idle: StreamSAM has closed the microphone."
    steps = f"optimisation steps {status.steps}, " if status.steps else ""
    return (
        f"Input {status.input_db:.0f} dB, output {status.output_db:.0f} dB, delay {status.delay_ms:.0f} ms, "
        f"load {status.load:.0%}, {steps}dropouts {status.dropouts}."
    )


def new_phrases(before: tuple[str, ...], now: tuple[str, ...]) -> tuple[str, ...]:
    """What `Status.phrases` has gained. Its oldest fall away as others come."""
    return next(
        now[kept:] for kept in range(len(before), -1, -1) if before[len(before) - kept :] == now[:kept]
    )


def farewell(status: Status | None, left: GuardReport) -> str:
    """`left` is the guard once the session has ended."""
    lines = ["Stopped."]
    if left.calls:
        then = "" if left.lingers else " After the call, remove it with: streamsam cleanup"
        lines[0] += (
            f" {VIRTUAL_LABEL} stays, silent, for {', '.join(left.calls)}, which would otherwise be moved "
            f"to the real microphone.{then}"
        )
    if left.lingers:
        return "\n".join(lines + lone_guard_lines(left))
    raw_listeners = status.raw_listeners if status else ()
    return "\n".join(lines + [f"Warning: {line}" for line in raw_listener_warnings(raw_listeners)])
