"""Every request of the window to the engine or the settings file, in order and off the window's thread."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from types import EllipsisType
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal
from streamsam_gui import engine_watch
from streamsam_gui.glance import Situation, explain
from streamsam_gui.preferences import Preferences, read_config, set_entries, unadjusted
from streamsam_gui.presets import missing, preset_of, title, with_preset
from streamsam_gui.threads import Lane, Poll, Then, Work

from streamsam.engines.preset import Preset
from streamsam.errors import StreamSamError
from streamsam.live.audio.figures import Fault
from streamsam.live.control import guarding
from streamsam.live.control.client import Client, NotRunning, start_engine
from streamsam.live.control.config import Config, update_config, with_changes
from streamsam.live.control.paths import calibration_file
from streamsam.live.control.status import Status
from streamsam.live.control.voices import choose_voice
from streamsam.settings import Settings
from streamsam.typed_text import listed


class Controller(QObject):
    """No method blocks. A change shows at once, and is taken back if it is refused."""

    changed = pyqtSignal()  # `situation` or `config`
    noticed = pyqtSignal(str)  # why the last request failed; empty when another begins
    models_needed = pyqtSignal(Settings, object)  # and what to call with the settings once they can run

    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.engine = engine_watch.EngineWatch(self, lambda: self.preferences.stored)
        self.keys_problem = ""
        self._client, self._quick = Client(), self.engine.quick
        self._pending = 0
        self._status_outdated = False  # an order has been carried out since it was read
        self._closed = False
        self._orders, self._urgent = Lane(self), Lane(self)  # mute never waits behind a slow order
        self._file = Poll(self, read_config, self._reload)
        self.engine.changed.connect(self._publish)
        self.engine.answered.connect(self._follow_engine)
        self._adopt()
        self.watch(visible=False)

    @property
    def situation(self) -> Situation:
        return self.engine.situation

    @property
    def config(self) -> Config:
        return self.preferences.config

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def watch(self, *, visible: bool, feed: bool = False, readings: bool = False) -> None:
        """Ask only for what can be seen. The feed keeps the microphone open."""
        self.engine.watch(visible=visible, feed=feed, readings=readings)
        self._file.set_pause(engine_watch.SURVEY_MS if visible else None)
        self._publish()

    def close(self) -> None:
        self._closed = True
        for lane in self.findChildren(Lane):
            lane.close()

    def start(self) -> None:
        if self.situation.engine_exists or self.situation.transition:
            return
        with suppress(StreamSamError):  # the engine says the same as it refuses to start
            if not self._ready_for(self.settings, self.use):
                return

        def started(outcome: Status | Exception) -> None:
            if self.situation.transition == "starting":
                self.engine.note(transition=None)
            if isinstance(outcome, Status):
                self.engine.take_status(outcome)
            else:
                next_step = "Mend that, and press Start. For a full check, run: streamsam doctor"
                self.engine.failure = Fault("Could not start", explain(outcome), next_step)

        self.engine.failure, self.engine.started_here = None, True
        self._publish(transition="starting")
        preferences = self.preferences
        muted = preferences.has_talk_key or None  # None leaves it to the settings and the last session
        if preferences.profile:
            self._order(partial(_start_in_voice, preferences.voice, muted=preferences.starts_muted), started)
        else:
            self._order(lambda: start_engine(muted=muted).status(), started)

    def stop(self) -> None:
        def end() -> None:
            try:
                if not hung:
                    self._client.stop()
                    return
            except NotRunning:
                return
            except StreamSamError:
                if self.engine.process is None:
                    raise
            self.engine.kill()

        def ended(outcome: object) -> None:
            self.engine.forget_engine()
            self._report(outcome)

        hung = self.situation.unanswered and self.engine.process is not None
        if not hung:  # silence at once. Muting would do that too, but the next start would inherit it
            self._urgent.submit(lambda: self._quick.stop(wait=False), lambda _: None)
        self._publish(transition="stopping")
        self._order(end, ended)

    def mute(self, on: bool) -> None:
        self.hurry(lambda client: client.mute(on))

    def bypass(self, on: bool) -> None:
        self.hurry(lambda client: client.bypass(on))

    def hurry(self, request: Callable[[Client], object]) -> None:
        """Send a quick request, ahead of any slow ones."""

        def finished(outcome: object) -> None:
            self._report(outcome)
            self.engine.status.refresh()

        self._urgent.submit(lambda: request(self._quick), finished)

    def keep_talking(self) -> None:
        """It changes nothing that is shown, and a failure ends in mute, so the answer is dropped."""
        self._urgent.submit(self._quick.keep_talking, lambda _: None)

    def ask(self, request: Callable[[Client], object], then: Callable[[], None] | None = None) -> None:
        """Send a request that is not remembered, after those before it. `then` follows if it succeeds."""

        def answered(outcome: object) -> None:
            self._report(outcome)
            if then and not isinstance(outcome, Exception):
                then()

        self._order(lambda: request(self._client), answered)

    def change(self, **changes: Any) -> None:
        """Change fields of `Settings`, now and for later starts."""
        try:
            self.use(with_changes(self.settings, changes))
        except StreamSamError as error:
            self._report(error)
            self.changed.emit()

    def use(self, settings: Settings, *, voice: str | EllipsisType | None = ...) -> None:
        """Replace the settings, now and for later starts, and the usual voice if given: a name, or None."""
        if voice is not ...:
            settings = unadjusted(settings)
        self.when_ready(settings, partial(self._apply, voice=voice))
        self.changed.emit()

    def use_profile(self, name: str) -> None:
        """Its voice never becomes the usual one, which would link ordinary calls to it."""
        apply = partial(self._apply, voice=self.preferences.voices.chosen(name), profile=name)
        self.when_ready(self.config.profile(name), apply)
        self.changed.emit()

    def take_voice_of(self, profile: str) -> None:
        """For the next start."""
        preferences = self.preferences
        preferences.profile, preferences.voice = profile, preferences.voices.chosen(profile)
        self._publish()

    def use_preset(self, preset: Preset) -> None:
        self.use(with_preset(self.settings, preset))

    def when_ready(self, settings: Settings, then: Callable[[Settings], object]) -> None:
        """Call `then` with settings that can run: now, or after a download that the user agrees to."""
        try:
            if self._ready_for(settings, then):
                then(settings)
        except StreamSamError as error:
            self._report(error)

    def set_microphone(self, name: str | None) -> None:
        self._choose(lambda client: client.set_microphone(name), microphone=name)

    def set_echo_cancel(self, on: bool) -> None:
        self._choose(lambda client: client.set_echo_cancel(on), echo_cancel=on)

    def set_start_muted(self, on: bool) -> None:
        self._choose(lambda _: None, start_muted=on)

    def set_guard(self, on: bool) -> None:
        self._choose(lambda _: guarding.set_guard(on), guard=on)

    def allow_app(self, app: str, allowed: bool) -> None:
        self._order(partial(guarding.allow_app, app, allowed))

    def end_guard(
        self, *, force: bool = False, refused: Callable[[Sequence[str]], None] | None = None
    ) -> None:
        """`refused` is given the apps that would get the real microphone."""

        def ended(outcome: object) -> None:
            if refused and isinstance(outcome, guarding.CallRunning):
                refused(outcome.apps)
            else:
                self._report(outcome)

        self._order(partial(guarding.end_guard, force=force), ended)

    def note_keys(self, *, talk_key: str | None, problem: str) -> None:
        """How the global keys stand, for the banner."""
        self.keys_problem = problem
        self._publish(talk_key=talk_key)

    def forget_calibration(self) -> None:
        def forget(client: Client) -> None:
            calibration_file().unlink(missing_ok=True)
            with suppress(NotRunning):
                client.update(calibration=None)

        self.ask(forget)

    def set_profile(self, name: str, settings: Settings | None) -> None:
        """Store a profile with the voice in use, or with None delete it."""

        def store() -> Config:
            choose_voice(voice, profile=name)
            return set_entries("profiles", {name: settings})

        voice = self.preferences.voice if settings else None
        self._order(store, self._stored_as)

    def remember(self, **values: object) -> None:
        """Store the window's own values. While the file is broken, they last for this run."""
        self.preferences.note_window(values)
        if not self.preferences.config_problem:
            self._order(lambda: set_entries("window", values), self._stored_as)
        self._publish()

    def when_done(self, callback: Callable[[], None]) -> None:
        """Call back once every order so far has been carried out."""
        self._orders.submit(lambda: None, lambda _: callback())

    def _ready_for(self, settings: Settings, later: Callable[[Settings], object]) -> bool:
        """Raise what the engine would. If only a download is lacking, offer it."""
        if missing(settings):
            self.models_needed.emit(settings, later)
            return False
        preset_of(settings).check(settings)
        return True

    def _apply(
        self, settings: Settings, voice: str | EllipsisType | None, profile: str | None = None
    ) -> None:
        def request(client: Client) -> None:
            with suppress(NotRunning):  # one request, so that no voice is heard with another's settings
                client.update(**settings.public_options(), **({} if voice is ... else {"named_voice": voice}))
            if voice is not ... and profile is None:
                choose_voice(voice)

        before, preset = self.settings, preset_of(settings)
        lost = [name for name in preset_of(before).hidden(before) if name not in preset.hidden(settings)]
        if voice is not ...:
            self.preferences.voice, self.preferences.profile = voice, profile
        self._choose(request, settings=settings)
        if lost and settings.preset != before.preset:
            verb = "are" if lost[1:] else "is"
            self.noticed.emit(f"With {title(preset)}, your {listed(lost)} {verb} no longer hidden.")

    def _choose(self, request: Callable[[Client], object], **fields: Any) -> None:
        def apply() -> Config:
            with suppress(NotRunning):
                request(self._client)
            return update_config(**fields)

        self.preferences.show(**fields)
        self._order(apply, self._stored_as)
        self._publish()

    def _order(self, work: Work, then: Then | None = None) -> None:
        def finished(outcome: object) -> None:
            (then or self._report)(outcome)
            self._pending -= 1
            self._status_outdated = self.situation.engine_exists
            self.engine.status.refresh()
            self._file.refresh()
            self.engine.guard.refresh()
            self._adopt()

        self.noticed.emit("")
        self._pending += 1
        self._orders.submit(work, finished)

    def _report(self, outcome: object) -> None:
        if isinstance(outcome, NotRunning):
            self.noticed.emit("The engine is not running. Press Start.")
        elif isinstance(outcome, Exception):
            self.noticed.emit(explain(outcome))

    def _stored_as(self, outcome: object) -> None:
        self._report(outcome)
        if isinstance(outcome, Config):
            self.preferences.take(outcome)
            self.preferences.show(profiles=outcome.profiles)

    def _reload(self, outcome: Config | Exception) -> None:
        if not self._pending:
            self.preferences.take(outcome)
            self._adopt()

    def _follow_engine(self) -> None:
        self._status_outdated &= self.situation.unanswered
        self._adopt()

    def _adopt(self) -> None:
        """Show what is in force, unless the user's latest choices are still on their way."""
        self.preferences.read_voices()
        if not (self._pending or self._status_outdated):
            self.preferences.adopt(self.situation)
        self._publish()

    def _publish(self, **changes: Any) -> None:
        if not self._closed:
            starts_muted, will_guard = self.preferences.starts_muted, self.preferences.will_guard
            self.engine.note(**changes, starts_muted=starts_muted, will_guard=will_guard)
            self.changed.emit()


def _start_in_voice(voice: str | None, *, muted: bool) -> Status:
    """The engine starts in the usual voice, so it stays muted until it has this one."""
    client = start_engine(muted=True)
    client.update(named_voice=voice)
    return client.mute(muted)
