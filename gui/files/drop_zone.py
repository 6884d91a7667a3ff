"""The area that invites the user to drop or choose recordings."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QPushButton
from streamsam_gui.widgets.parts import MARGIN, column, frame, label, row


def drop_zone(invitation: str, about: str, *buttons: QPushButton) -> QFrame:
    lines = (label(invitation, "figure"), label(about, "dim"))
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return frame("drop", column(None, *lines, 6, row(None, *buttons, None), None, margin=MARGIN))
