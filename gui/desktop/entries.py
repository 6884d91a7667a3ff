"""The entry in the applications menu, and starting at login. Both are per user."""

import os
import plistlib
import re
import subprocess
import sys
from pathlib import Path

import platformdirs
from PyQt6.QtCore import QSettings
from streamsam_gui.widgets.icons import ICON_FILE

ENTRY_NAME = "streamsam"
PORTAL_APP_ID = "local.StreamSAM"  # GNOME binds global keys only for an id with a dot
_RUN_KEY = r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Run"


def launch_command(*flags: str) -> list[str]:
    """By this interpreter's full path, since a virtual environment is not active at login."""
    python = Path(sys.executable)
    if sys.platform == "win32":
        python = python.with_name("pythonw.exe")  # opens no console
    return [str(python), "-P", "-m", "streamsam", "gui", *flags]


def desktop_entry(command: list[str]) -> str:
    """As the Desktop Entry Specification quotes: first for the command line, then for the file."""

    def escaped(value: str) -> str:
        return value.replace("\\", "\\\\").replace("\n", "\\n")

    quoted = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"' for word in command)
    keys = {
        "Type": "Application",
        "Name": "StreamSAM",
        "GenericName": "Voice Privacy",
        "Comment": "Hide traits of your voice from machines that profile it",
        "Exec": escaped(" ".join(quoted)),
        "TryExec": escaped(command[0]),  # the entry goes out of sight with the environment that it names
        "Icon": escaped(str(ICON_FILE)),
        "Categories": "AudioVideo;Audio;",
        "Keywords": "microphone;voice;privacy;mask;",
        "StartupWMClass": "StreamSAM",
    }
    return "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in keys.items())


def menu_file() -> Path:
    return platformdirs.user_data_path("applications") / f"{ENTRY_NAME}.desktop"


def add_to_menu(*, first_run: bool) -> None:
    """An entry that the user has deleted stays away. One whose program has moved is mended."""
    entry = os.fsdecode(menu_file().read_bytes()) if menu_file().exists() else ""
    program = re.search(r"^TryExec=(.*)$", entry, re.MULTILINE)
    if (first_run and not entry) or (program and not Path(program[1]).exists()):
        _keep(menu_file(), os.fsencode(desktop_entry(launch_command())))


def set_known_to_portal(on: bool) -> None:
    """Wayland's portal gives global keys only to a program with a desktop entry. This one is in no menu."""
    entry = desktop_entry(launch_command()) + "NoDisplay=true\n"
    _keep(menu_file().with_name(f"{PORTAL_APP_ID}.desktop"), os.fsencode(entry) if on else None)


def login_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"{ENTRY_NAME}.plist"
    return platformdirs.user_config_path("autostart") / f"{ENTRY_NAME}.desktop"


def starts_at_login() -> bool:
    return _run_key().contains(ENTRY_NAME) if sys.platform == "win32" else login_file().exists()


def set_starts_at_login(on: bool) -> None:
    command = launch_command("--tray")
    if sys.platform == "win32" and on:
        _run_key().setValue(ENTRY_NAME, subprocess.list2cmdline(command))
    elif sys.platform == "win32":
        _run_key().remove(ENTRY_NAME)
    elif sys.platform == "darwin":
        agent = {"Label": ENTRY_NAME, "ProgramArguments": command, "RunAtLoad": True}
        _keep(login_file(), plistlib.dumps(agent) if on else None)
    else:
        _keep(login_file(), os.fsencode(desktop_entry(command)) if on else None)


def _run_key() -> QSettings:
    return QSettings(_RUN_KEY, QSettings.Format.NativeFormat)


def _keep(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
