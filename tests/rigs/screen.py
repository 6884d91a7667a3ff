"""A private X display, and `streamsam gui` as a process on it, driven by real mouse and key events."""

import os
import shutil
import subprocess
import sys
import time

from tests.rigs.sound_server import Process, SoundServer, wait_for

MISSING = None if all(map(shutil.which, ("Xvfb", "xdotool"))) else "run: sudo apt-get install xvfb xdotool"
START_BUTTON = (-80, 82)  # from the window's top right corner


def xvfb_command(scale: int = 1) -> list[str]:
    """It prints the number of its display."""
    # Without -noreset it restarts whenever xdotool leaves, and turns the window away meanwhile.
    return f"Xvfb -displayfd 1 -noreset -nolisten tcp -screen 0 {1280 * scale}x{800 * scale}x24".split()


class Screen:
    """It lasts as long as the sound server."""

    def __init__(self, server: SoundServer, *, scale: int = 1) -> None:
        self._server = server
        announced = server.spawn(
            xvfb_command(scale), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ).stdout
        assert announced
        with announced:
            display = f":{int(announced.readline())}"
        qt = {"QT_QPA_PLATFORM": "xcb", "QT_SCALE_FACTOR": str(scale)}
        self._environment = os.environ | qt | {"DISPLAY": display, "LC_ALL": "C.UTF-8"}
        self._environment |= {f"XDG_{kind}_HOME": str(server.folder / kind) for kind in ("DATA", "STATE")}
        self._environment.pop("WAYLAND_DISPLAY", None)

    def launch(self, *flags: str) -> Process:
        return self._server.spawn([sys.executable, "-m", "streamsam", "gui", *flags], env=self._environment)

    def open_window(self) -> Process:
        process = self.launch()

        def found() -> str:
            assert process.poll() is None, "the window's process has ended"
            time.sleep(0.2)
            return self.xdotool("search", "--onlyvisible", "--name", " StreamSAM$")

        self.window = wait_for(found, "the window", 120)
        self.xdotool("windowfocus", "--sync", self.window)
        return process

    def xdotool(self, *arguments: object) -> str:
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True, timeout=60)
        return done.stdout.strip()

    def press(self, *keys: str) -> None:
        self.xdotool("key", "--delay", 60, *keys)

    def click_start(self) -> None:
        lines = self.xdotool("getwindowgeometry", "--shell", self.window).split()
        width = int(dict(line.split("=") for line in lines)["WIDTH"])
        self.xdotool(
            "mousemove", "--window", self.window, width + START_BUTTON[0], START_BUTTON[1], "click", 1
        )

    def state(self) -> str:
        """As the title bar names it."""
        return self.xdotool("getwindowname", self.window).partition(" – ")[0]

    def await_state(self, state: str, timeout_s: float = 60) -> None:
        def reached() -> bool:
            time.sleep(0.2)
            return self.state() == state

        try:
            wait_for(reached, state, timeout_s)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; the window says: {self.state()}") from None
