"""The first screen: what the user needs, with what each answer was measured to give."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QButtonGroup, QFrame, QRadioButton, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.pages.login_switch import LoginSwitch
from streamsam_gui.presets import delay, protecting, title
from streamsam_gui.widgets.banner import Strip
from streamsam_gui.widgets.parts import (
    MARGIN,
    Growing,
    button,
    column,
    keeps_its_place,
    label,
    literal,
    restyle,
    row,
)
from streamsam_gui.widgets.verdict_view import VerdictTable

from streamsam.engines import registry
from streamsam.engines.preset import Preset
from streamsam.settings import Settings

_INDENT = 26  # the width of a radio button's dot


class NeedCard(QFrame):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.setObjectName("need")
        self.settings = Settings(preset=preset.name)
        self.radio = QRadioButton(literal(str(preset.about.need)))
        self.radio.toggled.connect(lambda on: restyle(self, current=on))
        mark = "Recommended. " if preset is registry.recommended() else ""
        facts = f"{mark}Delay: {delay(preset)}. Preset: {title(preset)}."
        self.facts = label(facts, "dim")
        words = column(label(preset.about.summary), self.facts, spacing=4)
        words.setContentsMargins(_INDENT, 0, 0, 0)

        table = self.verdicts = VerdictTable()
        table.show_settings(self.settings)
        measured = (f"{name}: {view.words.text()}." for name, view in table.views.items())
        self.radio.setAccessibleDescription(" ".join([preset.about.summary, facts, *measured]))

        choice = column(self.radio, words, None)
        self.setLayout(row(Growing(choice, 5), Growing(table, 3), spacing=32, margin=14))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.radio.setChecked(True)
        self.radio.setFocus()


class Welcome(QWidget):
    """Nothing changes until a choice is confirmed."""

    confirmed = pyqtSignal(Settings)
    skipped = pyqtSignal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.cards = {preset.name: NeedCard(preset) for preset in protecting() if preset.about.need}
        group = QButtonGroup(self)
        for card in self.cards.values():
            group.addButton(card.radio)
        next(iter(self.cards.values())).radio.setChecked(True)
        self.go_on, self.back = button("Continue", self.confirm, "primary"), button("Back", self.skipped.emit)
        # The banner is out of sight.
        self.notice = keeps_its_place(Strip("fault", "warning", dismissible=True))
        self.at_login = LoginSwitch(controller)
        about = "StreamSAM changes your voice before a call app hears it. You can choose again at any time."
        limits = (
            "The verdicts are the worst that we measured, on English speech. "
            "No choice hides what you say, or your picture."
        )
        footer = row(Growing(label(limits, "small")), self.back, self.go_on, spacing=10)
        heading = column(label("What do you need?", "title"), label(about, "dim"), spacing=4)
        login = self.at_login.explained(LoginSwitch.ABOUT)
        page = column(
            None, heading, 6, *self.cards.values(), 6, login, 6, footer, self.notice, None, spacing=10
        )
        page.setContentsMargins(3 * MARGIN, MARGIN, 3 * MARGIN, MARGIN)
        self.setLayout(page)

    def begin(self, *, first_run: bool) -> None:
        self.notice.say()
        self.back.setVisible(not first_run)
        self.go_on.setFocus(Qt.FocusReason.OtherFocusReason)

    def confirm(self) -> None:
        self.confirmed.emit(next(card.settings for card in self.cards.values() if card.radio.isChecked()))
