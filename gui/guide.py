"""Leads a new user through the first screen, and on to hearing their voice."""

from PyQt6.QtWidgets import QStackedWidget, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.glance import glance
from streamsam_gui.pages.welcome import Welcome
from streamsam_gui.widgets.parts import scrolled

from streamsam.settings import Settings


class Guide(QStackedWidget):
    """Shows the first screen, or else what `lead_to` was given."""

    def __init__(self, controller: Controller, welcome: Welcome) -> None:
        super().__init__()
        self._controller, self._welcome = controller, welcome
        self.guiding = not controller.config.window.get("guided")
        self.must_choose = False
        self.addWidget(scrolled(welcome))
        welcome.confirmed.connect(self._meet_need)
        welcome.skipped.connect(self.end_welcome)
        controller.noticed.connect(welcome.notice.say)

    def lead_to(self, main: QWidget) -> None:
        self.insertWidget(0, main)
        self.end_welcome()

    def begin(self) -> None:
        controller, settings = self._controller, self._controller.settings
        is_custom = not settings.hide_is_default or settings != Settings()
        is_own = is_custom or controller.config.window.get("welcomed")
        self.must_choose = self.guiding and not (is_own or controller.preferences.config_problem)
        if self.must_choose:
            self.welcome()
        controller.changed.connect(self._follow)
        self._follow()

    def welcome(self) -> None:
        self.setCurrentIndex(1)
        self._welcome.begin(first_run=self.must_choose)

    def has_chosen(self) -> bool:
        """Whoever goes on by another way than Continue gets the choice that they saw selected, or nothing."""
        if self.must_choose:
            self._welcome.confirm()
        return not self.must_choose

    def end_welcome(self) -> None:
        self.must_choose = False
        self.setCurrentIndex(0)

    def _meet_need(self, settings: Settings) -> None:
        def use(ready: Settings) -> None:
            self.end_welcome()
            self._controller.remember(welcomed=True)
            self._controller.use(ready)

        self._controller.when_ready(settings, use)

    def _follow(self) -> None:
        now = self._controller.situation
        if now.engine_exists and (self.must_choose or glance(now).dangers):
            self.end_welcome()  # it would cover the state
        if now.running and now.running.listeners and self.guiding:  # the user has found the way
            self.guiding = False
            self._controller.remember(guided=True)
