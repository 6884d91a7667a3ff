"""The light and the dark colours, and the style sheet made from them."""

from pathlib import Path
from string import Template

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

THEMES = {"system": "The System's Theme", "light": "Light Theme", "dark": "Dark Theme"}
TONES = ("plain", "good", "calm", "warning", "danger")

_COLOURS = {  # name: (light, dark)
    "window": ("#eef0f5", "#13151b"),
    "card": ("#ffffff", "#1c1f28"),
    "well": ("#f3f4f8", "#262a36"),
    "line": ("#dcdfe8", "#323746"),
    "edge": ("#8b91a3", "#6d7488"),
    "text": ("#1a1d27", "#e9ebf2"),
    "dim": ("#585f72", "#a2a9bc"),
    "disabled": ("#9ba1b1", "#666d80"),
    "accent": ("#5046d6", "#9d96ff"),
    "accent_hover": ("#4138bd", "#b2adff"),
    "accent_wash": ("#ecebfd", "#2c2b4d"),
    "on_colour": ("#ffffff", "#13151b"),
    "plain": ("#585f72", "#a2a9bc"),
    "plain_wash": ("#ffffff", "#1c1f28"),
    "good": ("#0d7343", "#4cd694"),
    "good_wash": ("#dff5e9", "#14302a"),
    "calm": ("#1a5cb8", "#7db6ff"),
    "calm_wash": ("#e0edfe", "#182942"),
    "warning": ("#8a5200", "#f7bd54"),
    "warning_wash": ("#fdf0d3", "#362b16"),
    "danger": ("#b81f2d", "#ff8a8f"),
    "danger_wash": ("#fde4e5", "#3d1b21"),
}
# No red or green, which mean raw and masked. Each person also has a lane, so colour is never the only sign.
_PEOPLE = ("#3b8be0", "#e39a17", "#a46be0", "#16a8b0", "#d96cb0", "#9c7a55", "#8f9a2b", "#6f7fa6")
_ROLES = {
    "Window": "window", "WindowText": "text", "Base": "card", "AlternateBase": "well", "Text": "text",
    "Button": "card", "ButtonText": "text", "Highlight": "accent", "HighlightedText": "on_colour",
    "ToolTipBase": "card", "ToolTipText": "text", "PlaceholderText": "dim", "Link": "accent",
}  # fmt: skip

_SHEET = Template("""
#card { background: $card; border: 1px solid $line; border-radius: 12px; }
#banner { border: 1px solid $line; border-radius: 12px; }
#strip { border-radius: 8px; }
#step { border-radius: 10px; }
#step[current="true"] { background: $accent_wash; }
#need { background: $card; border: 1px solid $line; border-radius: 12px; margin: 1px; }
#need[current="true"] { border: 2px solid $accent; margin: 0; }
QRadioButton { font-weight: 600; spacing: 6px; }
QRadioButton:focus { color: $accent; }
#need QRadioButton { font-size: ${figure_pt}pt; spacing: 8px; }
QRadioButton::indicator { width: 14px; height: 14px; border: 2px solid $edge; border-radius: 9px; }
QRadioButton::indicator:checked { width: 8px; height: 8px; border: 5px solid $accent; }
#drop { border: 2px dashed $line; border-radius: 10px; }
#drop[current="true"] { border-color: $accent; background: $accent_wash; }
#segments, #figures { background: $well; border-radius: 9px; }
#number { border-radius: 13px; background: $well; color: $dim; font-weight: 600; }
#number[current="true"] { background: $accent; color: $on_colour; }
QLabel[role="title"] { font-size: ${title_pt}pt; font-weight: 700; }
QLabel[role="figure"] { font-size: ${figure_pt}pt; font-weight: 600; }
QLabel[role="heading"] { font-weight: 600; }
QLabel[role="dim"], QLabel[role="small"] { color: $dim; }
QLabel[role="small"] { font-size: ${small_pt}pt; }
QScrollArea, #scrolled, QScrollArea > #qt_scrollarea_viewport { background: transparent; border: none; }

QPushButton { background: $card; border: 1px solid $edge; border-radius: 8px; padding: 7px 14px; }
QPushButton:hover, QPushButton:pressed { background: $well; }
QPushButton:focus { border: 2px solid $accent; padding: 6px 13px; }
QPushButton[role="primary"] { background: $accent; border-color: $accent; color: $on_colour; }
QPushButton[role="primary"]:hover { background: $accent_hover; }
QPushButton[role="primary"]:focus { border-color: $text; }
QPushButton:checked, QPushButton[current="true"] {
    background: $accent_wash; border-color: $accent; color: $accent; }
QPushButton[role="slim"] { padding: 4px 8px; }
QPushButton[role="slim"]:focus { padding: 3px 7px; }
QPushButton:disabled, QPushButton[role="primary"]:disabled {
    background: transparent; border-color: $line; color: $disabled; }
#banner QPushButton { font-weight: 600; min-height: 26px; }
#strip QPushButton { padding: 2px 10px; background: transparent; }

QComboBox, QAbstractSpinBox, QLineEdit {
    background: $well; border: 1px solid $line; border-radius: 8px; padding: 6px 10px; }
QComboBox:hover, QAbstractSpinBox:hover { border-color: $edge; }
QComboBox:focus, QAbstractSpinBox:focus, QLineEdit:focus { border: 2px solid $accent; padding: 5px 9px; }
QComboBox:disabled, QAbstractSpinBox:disabled { color: $disabled; }
QComboBox { combobox-popup: 0; }
QComboBox::drop-down { border: none; width: 26px; }
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { border: none; width: 26px; }
QAbstractSpinBox::up-button { padding-top: 4px; }
QAbstractSpinBox::down-button { padding-bottom: 4px; }
QComboBox::down-arrow, QAbstractSpinBox::down-arrow {
    image: url("$folder/down.svg"); width: 12px; height: 12px; }
QAbstractSpinBox::up-arrow { image: url("$folder/up.svg"); width: 12px; height: 12px; }
QComboBox QAbstractItemView { background: $card; border: 1px solid $edge; outline: none; }

QTabWidget::pane { border: none; border-top: 1px solid $line; top: -1px; }
QTabWidget::tab-bar { left: 10px; }
QTabBar { outline: none; font-weight: 600; }
QTabBar::tab { color: $dim; padding: 11px 12px; border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: $text; }
QTabBar::tab:selected { color: $accent; border-color: $accent; }
QTabBar::tab:selected:focus { background: $accent_wash; }

#texts::pane { border: none; }
#texts::tab-bar { left: 0; }
#texts QTabBar::tab { padding: 4px 10px; margin-bottom: 4px; }
QPlainTextEdit { background: $card; border: 1px solid $line; border-radius: 8px; padding: 2px; }
QPlainTextEdit:focus { border-color: $accent; }
QListWidget { background: transparent; border: 1px solid $line; border-radius: 10px; padding: 4px; }
QListWidget:focus { border-color: $accent; }
QListWidget::item { padding: 5px; border-radius: 6px; }
QListWidget::item:selected { background: $accent_wash; color: $text; }
QSlider { min-height: 20px; }
QSlider::groove { background: $edge; height: 4px; border-radius: 2px; }
QSlider::handle { background: $accent; width: 16px; margin: -6px 0; border-radius: 8px; }
QSlider::handle:focus { background: $text; }
QSlider::groove:disabled, QSlider::handle:disabled { background: $line; }
QProgressBar { background: $line; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QScrollBar:vertical { background: transparent; width: 10px; margin: 8px 2px; }
QScrollBar:horizontal { background: transparent; height: 10px; margin: 2px 8px; }
QScrollBar::handle { background: $edge; border-radius: 3px; min-height: 6px; min-width: 6px; }
QScrollBar::add-line, QScrollBar::sub-line { height: 0; width: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }

QMenuBar { background: $window; padding: 3px 8px 0; }
QMenuBar::item { padding: 4px 9px; border-radius: 6px; }
QMenuBar::item:selected { background: $line; }
QMenu { background: $card; border: 1px solid $edge; padding: 5px; }
QMenu::item { padding: 6px 22px 6px 10px; border-radius: 6px; }
QMenu::item:selected { background: $accent_wash; color: $text; }
QMenu::item:disabled { color: $disabled; }
QMenu::separator { height: 1px; background: $line; margin: 5px 6px; }
""")
_TONE_SHEET = Template("""
#banner[tone="$tone"], #strip[tone="$tone"], #panel[tone="$tone"] { background: $wash; }
QLabel[tone="$tone"] { color: $ink; }
""")

_in_force: dict[str, str] = {}


def colours(*, dark: bool) -> dict[str, str]:
    return {name: pair[dark] for name, pair in _COLOURS.items()}


def colour(name: str) -> QColor:
    """Of the theme in force, for widgets that paint themselves."""
    return QColor(_in_force.get(name, _COLOURS[name][0]))


def person_colour(person: int) -> QColor:
    return QColor(_PEOPLE[(person - 1) % len(_PEOPLE)])


def apply_theme(app: QApplication, theme: object) -> None:
    hints = app.styleHints()
    system_dark = hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark
    chosen = colours(dark=theme == "dark" or (theme != "light" and system_dark))
    if chosen == _in_force:
        return
    if not _in_force:
        app.setStyle("Fusion")  # the one style that follows a palette on every system
    _in_force.update(chosen)
    palette = QPalette(colour("card"), colour("window"))
    for role, name in _ROLES.items():
        palette.setColor(QPalette.ColorRole[role], colour(name))
    for role in ("WindowText", "Text", "ButtonText"):
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colour("disabled"))
    app.setPalette(palette)
    points = app.font().pointSizeF()  # sizes follow the user's font
    sizes = {"title_pt": 1.7 * points, "figure_pt": 1.25 * points, "small_pt": 0.92 * points}
    sheet = _SHEET.substitute(chosen, folder=Path(__file__).parent.as_posix(), **sizes)
    tones = (_TONE_SHEET.substitute(tone=t, ink=chosen[t], wash=chosen[f"{t}_wash"]) for t in TONES)
    app.setStyleSheet(sheet + "".join(tones))
