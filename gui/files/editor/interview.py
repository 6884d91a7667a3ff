"""One open interview: its sound, the edits, and the steps from finding the people to checking the result."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal
from streamsam_gui.files.editor.edit import Edit
from streamsam_gui.files.editor.sound import Sound
from streamsam_gui.files.editor.transcript import Transcript
from streamsam_gui.files.queue import free_name, recording_options
from streamsam_gui.files.worker import Outcome, Worker, without_flags
from streamsam_gui.glance import explain
from streamsam_gui.presets import preset_of, takes_transcripts
from streamsam_gui.threads import Lane, Then, Work

from streamsam.files.interview.choices import AUTO, CHANNELS, TRACKS
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.timeline import to_confirm
from streamsam.files.interview.turns.confirming import in_pieces
from streamsam.files.interview.turns.turn_files import TurnsFile, read_turns_file, write_turns
from streamsam.files.interview.words.bleeps import bleeped_places
from streamsam.live.control.voices import with_voice
from streamsam.media.encode import VIDEO_FORMATS, extension
from streamsam.settings import Settings
from streamsam.speech.turns import Turn

ANY_PICTURE = ".mkv"  # it holds a picture of any codec


@dataclass(frozen=True)
class Order:
    """All that a result depends on."""

    edit: Edit
    settings: Settings
    keep_picture: bool = False
    script: str | None = None  # the corrected transcript


@dataclass
class Result:
    order: Order
    target: Path
    saved_ns: int | None  # the file's time, by which it is known to be untouched
    lines: list[str]
    transcript: str | None  # as it was heard, if it was
    sound: Sound | None = None
    passed: bool | None = None  # None until it is checked
    picture_watched: bool = False
    check: list[str] = field(default_factory=list)


class Interview(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject, source: Path, recogniser: str | None) -> None:
        super().__init__(parent)
        self.source, self._recogniser = source, recogniser
        self.transcript = Transcript(self, source)
        self.transcript.changed.connect(self.changed)
        self._unconfirmed: tuple[object, dict[bool, list[Turn]]] = (None, {})  # and what that depends on
        self.sound: Sound | None = None
        self.edit, self.history = Edit(), list[Edit]()
        self.result: Result | None = None
        self.step, self.problem = "", ""  # what is being done, and why the last step failed
        self.share: float | None = None
        self.warnings: list[str] = []
        self._then: Callable[[dict[str, Any]], None] = lambda result: None
        self._worker, self._reader, self._abandoned = Worker(self), Lane(self), threading.Event()
        self._worker.progressed.connect(self._progress)
        self._worker.warned.connect(self._warn)
        self._worker.ended.connect(self._ended)
        self._read(source, self._opened)

    def close(self) -> None:
        self._abandoned.set()
        self._reader.close()
        self._worker.close()
        self.transcript.close()

    def cancel(self) -> None:
        self._abandoned.set()
        self._worker.cancel()

    def change(self, edit: Edit) -> None:
        if edit != self.edit:
            self.history.append(self.edit)
        self.edit = edit
        self.changed.emit()

    def undo(self) -> None:
        self.edit = self.history.pop()
        self.changed.emit()

    def unconfirmed(self, *, in_doubt: bool = False) -> list[Turn]:
        """The pieces that would stay as recorded once they are confirmed, the most doubtful first."""
        edit, words = self.edit, self.transcript.words
        if self._unconfirmed[0] != (edit, words):
            pieces = in_pieces(edit.turns, words)
            lists = {doubt: to_confirm(pieces, edit.only, in_doubt=doubt) for doubt in (False, True)}
            self._unconfirmed = (edit, words), lists
        return self._unconfirmed[1][in_doubt]

    def load_turns(self, path: str) -> None:
        def loaded(file: TurnsFile) -> None:
            self.change(self.edit.found_anew(file.turns, self.edit.microphones, file.names))

        self._begin_here("Loading the turns", lambda: read_turns_file(path, self._passes()), loaded)

    def save_turns(self, path: str) -> None:
        def save() -> None:
            labels = dict(edit.labels)
            write_turns(path, edit.turns, recording=self._passes(), names=labels, overwrite=True)

        edit = self.edit
        self._begin_here("Saving the turns", save, lambda _: None)

    def find_people(self, people: int | str) -> None:
        def found(result: dict[str, Any]) -> None:
            turns = [Turn(*turn) for turn in result["turns"]]
            is_first = self.edit == Edit()
            self.change(self.edit.found_anew(turns, str(people) if people in (CHANNELS, TRACKS) else None))
            if is_first:
                self.history.clear()

        self._run("Finding who speaks when", found, "find_people", people=people)

    def mask(self, order: Order, folder: Path) -> None:
        """Mask, and then check. This interview's earlier result is replaced, since it may be less safe."""
        suffix = self.source.suffix if extension(self.source) in VIDEO_FORMATS else ANY_PICTURE
        target = free_name(self.source, folder, set(), suffix if order.keep_picture else None)
        earlier = self.result
        options = recording_options(order.settings) | order.edit.people_options() | _voices(order)
        self.warnings, replaces = [], False
        if earlier and (saved_ns := _saved_ns(earlier.target)):
            replaces = saved_ns == earlier.saved_ns and earlier.target.parent == folder
            replaces &= earlier.target.suffix == target.suffix
            if not replaces:
                self.warnings.append(f"The earlier result is still there: {earlier.target}")
            target = earlier.target if replaces else target
        options |= {"bleep_at": order.edit.bleeps, "overwrite": replaces}
        options["picture"] = "keep" if order.keep_picture else "drop"
        words = self.transcript.words
        arguments = {
            "script": order.script,
            "transcribe": takes_transcripts(order.settings),
            "bleeped": [
                (words[n].middle_s, words[n].text) for n in bleeped_places(words, order.edit.word_bleeps)
            ],
        }
        then = partial(self._masked, order, target)
        self._run("Masking", then, "mask_interview", target=str(target), options=options, **arguments)

    def check(self, *, picture_watched: bool = False) -> None:
        def checked(said: dict[str, Any]) -> None:
            result.passed, result.check = said["passed"], [*map(without_flags, said["lines"])]

        if self.result and not self.step:
            result = self.result
            result.passed, result.picture_watched = None, picture_watched
            options = result.order.edit.people_options() | {"picture_watched": picture_watched}
            self._run("Checking", checked, "check", target=str(result.target), options=options)

    def _passes(self) -> Passes:
        return Passes(self.source, mono_tracks=self.edit.microphones == TRACKS)

    def _opened(self, sound: Sound) -> None:
        self.sound = sound
        self.find_people(AUTO)
        self.transcript.hear(self._recogniser, if_ready=True)

    def _masked(self, order: Order, target: Path, said: dict[str, Any]) -> None:
        def heard(sound: Sound) -> None:
            result.sound = sound
            self.check()

        lines = [*map(without_flags, said["lines"])]
        self.result = result = Result(order, target, _saved_ns(target), lines, said["transcript"])
        self._read(target, heard)

    def _read(self, path: Path, then: Callable[[Sound], None]) -> None:
        self._begin_here(f"Reading {path.name}", partial(Sound.read, path, self._abandoned), then)

    def _begin_here(self, step: str, work: Work, then: Then) -> None:
        """On a thread of this process."""

        def ended(outcome: object) -> None:
            self.step = ""
            if isinstance(outcome, Exception):
                self.problem = explain(outcome)
            elif not self._abandoned.is_set():
                then(outcome)
            self.changed.emit()

        self._abandoned.clear()
        self._begin(step)
        self._reader.submit(work, ended)

    def _run(self, step: str, then: Callable[[dict[str, Any]], None], task: str, **arguments: object) -> None:
        self._then = then
        self._begin(step)
        self._worker.run(task, source=str(self.source), **arguments)

    def _begin(self, step: str) -> None:
        self.step, self.share, self.problem = step, None, ""
        self.changed.emit()

    def _progress(self, share: float | None) -> None:
        self.share = share
        self.changed.emit()

    def _warn(self, words: str) -> None:
        if words not in self.warnings:
            self.warnings.append(words)

    def _ended(self, outcome: Outcome) -> None:
        self.step = ""
        if outcome.stage == "done":
            self._then(outcome.result)
        else:
            self.problem = without_flags(outcome.words)
        self.changed.emit()


def _voices(order: Order) -> dict[str, Any]:
    """The named voices of those who are masked, as an option of `mask_file`."""
    edit, settings = order.edit, order.settings.changed(pitch=None, timbre=None)
    named = {
        person: with_voice(settings, name)
        for person, name in edit.voices
        if person not in edit.kept and preset_of(settings).draws_voice
    }
    return {"voices": {p: {"seed": v.seed, "pitch": v.pitch, "timbre": v.timbre} for p, v in named.items()}}


def _saved_ns(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.is_file() else None
