"""Choosing a voice by ear. Nothing here changes the call, except the button that says so."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from PyQt6.QtWidgets import QPushButton, QSizePolicy, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.pages.output_choice import OutputChoice
from streamsam_gui.pages.voice_row import HEIGHTS, SHADES, Candidate, can_adjust, draw_row
from streamsam_gui.pages.voices import LINKING, ask_to_delete, ask_to_rename
from streamsam_gui.presets import preset_of
from streamsam_gui.widgets.dialogs import ask_for_name
from streamsam_gui.widgets.inputs import Choice, Slider
from streamsam_gui.widgets.parts import Growing, button, column, frame, label, restyle, row

from streamsam.engines.voices import PITCH_RANGE_SEMITONES, TIMBRE_RANGE
from streamsam.live.audio.figures import Trial
from streamsam.live.control.voices import LONGEST_NAME, add_voice, adjust_voice, seed_for
from streamsam.settings import Settings


class VoiceChooser(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.heard = False  # anything masked, from the present recording
        self.candidate: Candidate | None = None
        self._row: dict[tuple[str, str], Candidate] = {}
        self._drawn_for: Settings | None = None

        self.cards = {
            kind: _card("\n".join(kind), partial(self._take_from_row, kind))
            for kind in product(HEIGHTS, SHADES)
        }
        self.random = _card("Random\nvoice", lambda: self._take(Candidate(seed_for(None))))
        self.pitch = Slider("Pitch", *PITCH_RANGE_SEMITONES, step=0.5)
        self.timbre = Slider("Timbre", *TIMBRE_RANGE, step=0.1)
        self.pitch.chosen.connect(lambda value: self._adjust(pitch=value))
        self.timbre.chosen.connect(lambda value: self._adjust(timbre=value))
        self.named = Choice("Hear a voice that you have named")
        self.named.chosen.connect(self._take_named)
        self.rename = button("Rename…", lambda: ask_to_rename(self, controller, self._name() or ""), "slim")
        self.delete = button("Delete…", lambda: ask_to_delete(self, controller, self._name() or ""), "slim")
        self.use = button("Use this voice", self._use, "primary")
        self.output = OutputChoice(controller)
        self.original = button("▶ My own voice", self._play_original, "slim")
        self.in_use = button("▶ In use", lambda: self.play(controller.settings), "slim")
        self.hush = button("Stop", lambda: controller.ask(lambda client: client.hush_trial()), "slim")
        self.hush.setAccessibleName("Stop playing")

        sliders = row(_between("Lower", self.pitch, "Higher"), _between("Darker", self.timbre, "Brighter"))
        sliders.setSpacing(24)
        self._sliders = frame("", sliders)
        keeping = row(Growing(self.named), self.rename, self.delete, 8, self.use, spacing=4)
        cards = row(*self.cards.values(), self.random, spacing=4)
        self._voices = frame("", column(cards, self._sliders, keeping, spacing=10))
        on = label("on", "dim", wrap=False)
        playing = row(self.original, self.in_use, self.hush, 8, on, Growing(self.output), spacing=4)
        self.setLayout(column(playing, self._voices, spacing=10))
        controller.changed.connect(self._refresh)
        self._refresh()

    def play(self, settings: Settings, **voice: Any) -> None:
        """Play the recording as a call would hear it with these settings."""

        def send(ready: Settings) -> None:
            changes, output = ready.public_options() | voice, self.output.name
            self._controller.ask(
                lambda client: client.play_trial(masked=True, output=output, **changes),
                then=lambda: setattr(self, "heard", True),
            )

        self._controller.when_ready(settings, send)

    def _play_original(self) -> None:
        output = self.output.name
        self._controller.ask(lambda client: client.play_trial(masked=False, output=output))

    def _take_from_row(self, kind: tuple[str, str]) -> None:
        if self._drawn_for != (settings := self._controller.settings):
            self._row, self._drawn_for = draw_row(settings), settings
        self._take(self._row[kind])

    def _take_named(self, name: str | None) -> None:
        if name is not None:
            self._take(self._stored(name))

    def _stored(self, name: str) -> Candidate:
        voices = self._controller.preferences.voices
        own = voices.adjustments.get(name, {})
        return Candidate(voices.seeds[name], own.get("pitch", 0.0), own.get("timbre", 0.0))

    def _adjust(self, **adjustment: Any) -> None:
        if self.candidate:
            self._take(replace(self.candidate, **adjustment))

    def _take(self, voice: Candidate) -> None:
        self.candidate, settings = voice, self._controller.settings
        if self._controller.situation.has_recording:
            adjustments = {"pitch": voice.pitch, "timbre": voice.timbre} if can_adjust(settings) else {}
            self.play(settings, seed=voice.seed, **adjustments)
        self._refresh()

    def _name(self) -> str | None:
        return self._controller.preferences.voices.name_of(self.candidate.seed) if self.candidate else None

    def _use(self) -> None:
        if not (voice := self.candidate):
            return
        controller = self._controller

        def store_and_use(store: Callable[..., object], name: str) -> None:
            controller.ask(
                lambda _: store(name, pitch=voice.pitch, timbre=voice.timbre),
                then=lambda: controller.use(controller.settings, voice=name),
            )

        if name := self._name():
            store_and_use(adjust_voice, name)
        else:
            keep = partial(store_and_use, partial(add_voice, seed=voice.seed))
            ask_for_name(
                self, "Name this voice", LINKING[True], keep, longest=LONGEST_NAME, text=voice.description
            )

    def _refresh(self) -> None:
        controller, voice, name = self._controller, self.candidate, self._name()
        now, adjustable = controller.situation, can_adjust(controller.settings)
        self.heard &= now.has_recording
        for widget in (self.original, self.in_use, self.random, *self.cards.values()):
            widget.setEnabled(now.has_recording)
        self.hush.setEnabled(bool(now.running and now.running.trial == Trial.PLAYING))
        self._voices.setVisible(preset_of(controller.settings).draws_voice)
        self._sliders.setVisible(adjustable)
        in_row = next((kind for kind, each in self._row.items() if voice and each.seed == voice.seed), None)
        for kind, card in self.cards.items():
            card.setVisible(adjustable)
            restyle(card, current=kind == in_row)
        restyle(self.random, current=bool(voice and not (in_row or name)))
        for slider, value in ((self.pitch, voice and voice.pitch), (self.timbre, voice and voice.timbre)):
            slider.setEnabled(now.has_recording and voice is not None)
            slider.select(value or 0.0)
        names = controller.preferences.voices.seeds
        self.named.offer(
            {None: "Your named voices" if names else "No named voices yet"} | {n: n for n in names}
        )
        self.named.select(name)
        self.named.setEnabled(bool(names))
        for widget in (self.rename, self.delete):
            widget.setEnabled(name is not None)
        as_stored = bool(name and voice and replace(voice, description="") == self._stored(name))
        self.use.setEnabled(voice is not None and not (as_stored and name == controller.preferences.voice))


def _card(text: str, pressed: Callable[[], object]) -> QPushButton:
    card = button(text, pressed, "slim")
    card.setAccessibleName(f"Hear: {', '.join(text.split())}")
    card.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return card


def _between(low: str, slider: Slider, high: str) -> QWidget:
    return frame(
        "", row(label(low, "small", wrap=False), slider, label(high, "small", wrap=False), spacing=6)
    )
