"""The page that shows the masking at work."""

import time
from collections.abc import Iterable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QListWidget, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.pages.scopes import Guess, Meter, Spectrogram
from streamsam_gui.presets import classes, duration, preset_of
from streamsam_gui.widgets.parts import MARGIN, column, frame, label, row

from streamsam.live.audio.figures import Feed
from streamsam.live.control.status import Status

GUESS_EVERY_S = 0.4  # faster than this, the figures cannot be read
OWN_GUESS = (
    "These guesses come from StreamSAM's own small model. Other classifiers are harder to fool, "
    "so go by “What is hidden”."
)


class Guesses(QWidget):
    """The bundled profiler's reading of each attribute, before and after."""

    def __init__(self, attributes: Iterable[str]) -> None:
        super().__init__()
        self.pairs = {
            name: (Guess(f"{name} before masking", "edge"), Guess(f"{name} after masking", "accent"))
            for name in attributes
        }
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(2)
        grid.addWidget(label("Our model's guess", "heading", wrap=False), 0, 0)
        for place, title in enumerate(("Before", "After"), 1):
            grid.addWidget(label(title, "dim", wrap=False), 0, place)
        for line, (name, pair) in enumerate(self.pairs.items(), 1):
            for place, widget in enumerate((label(name.capitalize(), wrap=False), *pair)):
                grid.addWidget(widget, line, place)
        self.setLayout(column(grid, label(OWN_GUESS, "small")))

    def show_feed(self, feed: Feed) -> None:
        for name, pair in self.pairs.items():
            for guess, reading in zip(pair, (feed.reading_before, feed.reading_after), strict=True):
                guess.show_odds(reading.get(name) if reading else None)


class LivePage(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.meters = (Meter("Level before masking"), Meter("Level after masking"))
        self.spectrograms = (Spectrogram("Spectrogram before masking"), Spectrogram("Spectrogram after"))
        self.guesses = Guesses(classes(controller.settings))
        self._guessed_at = 0.0
        self.phrases = QListWidget()
        self.phrases.setAccessibleName("Phrases spoken in your name")
        self.phrases.setWordWrap(True)
        self.phrases.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.phrases.setFixedHeight(7 * self.fontMetrics().height())
        self._spoken: tuple[str, ...] = ()
        self._respoken = frame("", column(label("Spoken in your name", "heading"), self.phrases))
        self.figures = {name: label("–", "heading", wrap=False) for name in ("Delay", "Load", "Dropouts")}

        self._column = column(margin=MARGIN)
        titles = (("Before", "your microphone"), ("After", "what StreamSAM sends"))
        for (title, words), meter, picture in zip(titles, self.meters, self.spectrograms, strict=True):
            heading = row(label(title, "heading", wrap=False), label(words, "dim", wrap=False), None, meter)
            self._column.addLayout(heading)
            self._column.addWidget(picture, 1)
            self._column.addSpacing(6)
        figures = row(None, margin=8)
        for name, figure in self.figures.items():
            figures.addLayout(row(label(name, "dim", wrap=False), figure))
            figures.addStretch(1)
        self._column.addLayout(column(self.guesses, self._respoken, 2, frame("figures", figures)))
        self.setLayout(self._column)
        controller.changed.connect(self._refresh)
        controller.engine.fed.connect(self._show_feed)
        self._refresh()

    def _refresh(self) -> None:
        settings, status = self._controller.settings, self._controller.situation.running
        self._show_figures(status)
        self._show_phrases(status.phrases if status else ())
        self._respoken.setVisible(not preset_of(settings).fixed_delay)
        if list(attributes := classes(settings)) != list(self.guesses.pairs):
            old, self.guesses = self.guesses, Guesses(attributes)
            self._column.replaceWidget(old, self.guesses)
            old.deleteLater()
        self.guesses.setVisible(preset_of(settings).fixed_delay)
        caption = (
            "Press Start to see your voice" if not self._controller.situation.engine_exists else "No sound"
        )
        flowing = status is not None and not (status.fault and status.idle)
        self.spectrograms[0].set_caption("" if flowing else caption)
        self.spectrograms[1].set_caption("" if flowing else " ")
        if not flowing:
            self.guesses.show_feed(Feed())
            for meter in self.meters:
                meter.clear()

    def _show_figures(self, status: Status | None) -> None:
        texts = ["–"] * len(self.figures)
        if status and not status.idle:
            # An engine that speaks phrase by phrase works on a thread that the load leaves out.
            load = f"{status.load:.0%} of a core" if preset_of(status.settings).fixed_delay else "–"
            texts = [duration(status.delay_ms), load, str(status.dropouts)]
        for figure, text in zip(self.figures.values(), texts, strict=True):
            figure.setText(text)

    def _show_phrases(self, phrases: tuple[str, ...]) -> None:
        if phrases != self._spoken:
            self._spoken = phrases
            self.phrases.clear()
            self.phrases.addItems(phrases)
            self.phrases.scrollToBottom()

    def _show_feed(self, feed: Feed) -> None:
        status = self._controller.situation.running
        if not self.isVisible() or not status or (status.fault and status.idle):
            return
        self.meters[0].show_peak(feed.input_db)
        self.meters[1].show_peak(feed.output_db)
        self.spectrograms[0].add(feed.columns_before)
        self.spectrograms[1].add(feed.columns_after)
        if time.monotonic() > self._guessed_at + GUESS_EVERY_S:
            self._guessed_at = time.monotonic()
            self.guesses.show_feed(feed)
