"""An engine without sound behind the real control channel, whose status a test can set."""

import threading
from contextlib import ExitStack
from dataclasses import replace

from streamsam.errors import StreamSamError
from streamsam.live.audio.figures import COLUMN_BANDS, Feed, Trial
from streamsam.live.control import server as control
from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config, with_changes
from streamsam.live.control.status import State, Status
from streamsam.live.devices.system import Device, Survey

HEADSET, WEBCAM = Device("usb.headset", "Headset", default=True), Device("usb.webcam", "Webcam")


class ScriptedEngine:
    def __init__(self):
        self.status = None
        self.survey = Survey(microphones=(HEADSET, WEBCAM), listeners=())
        self.feed = Feed(
            input_db=-12.0,
            output_db=-20.0,
            columns_before=(bytes([200] * COLUMN_BANDS),),
            columns_after=(bytes([100] * COLUMN_BANDS),),
            reading_before={"gender": {"female": 0.97, "male": 0.03}},
            reading_after={"gender": {"female": 0.48, "male": 0.52}},
        )
        self.requests = []
        self.refusals = {}  # command -> message
        self.gates = {}  # command -> the event that its answer waits for
        self._stack = ExitStack()

    def start(self, muted=None, **status):
        self._admit("start")
        config = load_config()
        usual = {"microphone": HEADSET, "listeners": (), "settings": config.settings, "idle": False}
        self.status = Status(state=State.MASKING, **usual | status)
        self.set(muted=bool(muted))
        handlers = {
            "status": lambda: None,
            "mute": lambda on, finish: self.set(muted=on),
            "bypass": lambda on: self.set(bypassed=on),
            "update": lambda changes: self._update(**changes),
            "set_microphone": lambda name: self.set(microphone=WEBCAM if name == WEBCAM.name else HEADSET),
            "set_monitoring": lambda on: self.set(monitoring=on),
            "set_echo_cancel": lambda on: self.set(echo_cancel=on),
            "unmute_mixer": lambda: self.set(mixer_muted=False),
            "feed": lambda readings: self.feed.to_json(),
            "record_trial": lambda seconds: self.set(trial=Trial.RECORDING),
            "play_trial": lambda masked, **_: None,
            "keep_trial": lambda: self.set(calibrated=True),
            "forget_trial": lambda: self.set(trial=Trial.NONE),
            "stop": lambda: threading.Timer(0.05, self.end).start(),
        }
        self._stack.enter_context(control.serving({n: self._logged(n, h) for n, h in handlers.items()}))
        return Client()

    def end(self):
        self._stack.pop_all().close()
        for gate in self.gates.values():
            gate.set()

    def set(self, **changes):
        status = replace(self.status, **changes)
        switched = State.MUTED if status.muted else State.BYPASSED if status.bypassed else State.MASKING
        self.status = replace(status, state=State.FAULT if status.fault else switched)

    def hold(self, command):
        """Leave that command unanswered until the returned event is set."""
        return self.gates.setdefault(command, threading.Event())

    def asked(self, command):
        return [arguments for name, arguments in self.requests if name == command]

    def _update(self, **changes):
        voice = changes.pop("named_voice", self.status.voice)
        self.set(settings=with_changes(self.status.settings, changes), voice=voice)

    def _admit(self, command, **arguments):
        self.requests.append((command, arguments))
        if command in self.gates:
            self.gates[command].wait(60)
        if command in self.refusals:
            raise StreamSamError(self.refusals[command])

    def _logged(self, command, handler):
        def handle(**arguments):
            self._admit(command, **arguments)
            return handler(**arguments) or self.status.to_json()

        return handle
