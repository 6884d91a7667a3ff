"""What the call hears, in the words, tone and symbol that the banner and the tray share."""

from dataclasses import dataclass, field, replace
from typing import Literal

from streamsam.errors import StreamSamError
from streamsam.live.audio.figures import Fault, Trial
from streamsam.live.control.report import summarise
from streamsam.live.control.status import State, Status, guard_warnings, raw_listener_warnings
from streamsam.live.devices.system import VIRTUAL_LABEL, Survey
from streamsam.live.routing.records import GuardReport, GuardState
from streamsam.typed_text import listed

Tone = Literal["plain", "good", "calm", "warning", "danger"]
Transition = Literal["starting", "stopping"]

_STATE_SYMBOLS = {State.STARTING: "wait", State.MASKING: "shield", State.MUTED: "muted"}
_TONE_SYMBOLS = {"warning": "fault", "danger": "exposed"}


@dataclass(frozen=True, kw_only=True)
class Situation:
    status: Status | None = None  # the engine's last answer; None if there is no engine
    transition: Transition | None = None
    trouble: Fault | None = None  # what the engine cannot report itself
    unanswered: bool = False  # an engine is there, but `status` is out of date
    survey: Survey = field(default_factory=Survey)
    starts_muted: bool = False
    talk_key: str | None = None  # the label of the push-to-talk key, if one works
    idle_guard: GuardReport = field(default_factory=GuardReport)  # as it stands with no engine
    will_guard: bool = False  # from the next start

    @property
    def guard(self) -> GuardReport:
        return self.status.guard if self.status else self.idle_guard

    @property
    def guard_outlives_engine(self) -> bool:
        return not self.status and self.guard.lingers

    @property
    def has_recording(self) -> bool:
        return self.running is not None and self.running.trial in (Trial.READY, Trial.PLAYING)

    @property
    def engine_exists(self) -> bool:
        return self.status is not None or self.unanswered

    @property
    def running(self) -> Status | None:
        """The status of an engine that takes any command."""
        settled = not (self.transition or self.unanswered)
        return self.status if settled and self.status and self.status.state != State.STARTING else None


@dataclass(frozen=True)
class Glance:
    title: str
    tone: Tone
    symbol: str
    detail: str
    note: str = ""  # who listens, or the next step
    dangers: tuple[str, ...] = ()  # ways in which the raw voice gets out
    warnings: tuple[str, ...] = ()


def glance(now: Situation) -> Glance:
    status = now.status
    raw_listeners = status.raw_listeners if status else now.survey.raw_listeners
    dangers = status.dangers if status else raw_listener_warnings(raw_listeners)
    if now.transition == "stopping":
        seen = Glance(
            "Stopping", "plain", "wait", f"{status.output if status else VIRTUAL_LABEL} falls silent."
        )
    elif now.trouble and now.unanswered:
        seen = _fault(now.trouble)
    elif status and (now.running or status.dangers):
        seen = _summarised(status)
        if status.state == State.MUTED and now.talk_key:
            return replace(seen, detail=f"{seen.detail} Hold {now.talk_key} to talk.")
        return seen
    elif now.transition or status:
        seen = Glance("Starting", "plain", "wait", f"{VIRTUAL_LABEL} is silent until masking begins.")
    else:
        seen = _fault(now.trouble) if now.trouble else _off(now)
    return replace(seen, dangers=dangers, warnings=tuple(guard_warnings(now.guard)))


def _off(now: Situation) -> Glance:
    survey = now.survey
    note = f"Press Start, then choose {VIRTUAL_LABEL} in your call app."
    detail = "Nothing is masked."
    if now.will_guard:
        note = "Press Start, and apps get your masked voice."
    if survey.listeners:
        note = f"{VIRTUAL_LABEL} gives silence to {listed(survey.listeners)} until you press Start."
    if now.guard.state in (GuardState.HOLDING, GuardState.UNTIL_CALL_ENDS):
        detail = "The real microphone is still guarded, so apps get silence."
    return Glance("Off", "plain", "power", detail + " It will start muted." * now.starts_muted, note)


def _fault(fault: Fault) -> Glance:
    return Glance(fault.name, "warning", "fault", sentence(fault.message), fault.next_step)


def _summarised(status: Status) -> Glance:
    """The command line's own words, so that the window cannot promise more than it does."""
    said = summarise(status)
    detail = f"{sentence(status.fault.message)} {said.detail}" if status.fault else said.detail
    symbol = _TONE_SYMBOLS.get(said.tone) or _STATE_SYMBOLS[status.state]
    return Glance(said.title, said.tone, symbol, detail, said.note, said.dangers, said.warnings)


def sentence(text: str) -> str:
    """One of the engine's messages, which are written to follow "streamsam: ", standing alone."""
    text = text.strip()
    first = text.partition(" ")[0]
    if first.isalpha() and first.islower():  # not a path, and not a name
        text = text[0].upper() + text[1:]
    return text + "." if text[-1:].isalnum() and ": " not in text.rpartition(". ")[2] else text


def explain(error: BaseException) -> str:
    return sentence(str(error) if isinstance(error, StreamSamError) else f"{type(error).__name__}: {error}")
