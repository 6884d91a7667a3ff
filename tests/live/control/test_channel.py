import json
import stat
from multiprocessing import connection

import pytest

from streamsam.calibration import Calibration
from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.audio.figures import Fault
from streamsam.live.control import paths
from streamsam.live.control import server as control
from streamsam.live.control.client import Client, NotRunning
from streamsam.live.control.status import State, Status
from streamsam.live.devices.system import Device
from streamsam.settings import Settings

pytestmark = pytest.mark.usefixtures("home")

STATUS = Status(
    state=State.FAULT, fault=Fault("a", "b", "c"), microphone=Device("m", "M"), listeners=("Zoom",)
)


def test_only_the_user_can_reach_the_channel():
    folder = paths.runtime_folder()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert paths.control_address().startswith(str(folder))
    folder.chmod(0o755)
    with pytest.raises(StreamSamError, match="other users can reach"):
        Client().status()


def test_a_status_and_both_kinds_of_error_cross_the_channel():
    def refuse(changes):
        raise SettingsError("no such thing")

    with control.serving({"status": STATUS.to_json, "update": refuse}):
        assert Client().status() == STATUS
        with pytest.raises(SettingsError, match="no such thing"):
            Client().update(steps=0)
        with pytest.raises(StreamSamError, match="cannot do that"):
            Client().forget_trial()
    with pytest.raises(NotRunning):
        Client().status()


def test_a_status_that_is_not_understood_is_blamed_on_another_release():
    handlers = {"status": lambda: STATUS.to_json() | {"state": "dozing"}}
    with control.serving(handlers), pytest.raises(StreamSamError, match="of another release"):
        Client().status()


@pytest.mark.parametrize("request_", [b"", b"[]", b"\xff", b'{"version": 99}'])
def test_a_garbled_request_or_a_silent_client_disturbs_no_other(request_):
    address = paths.control_address()
    with (
        control.serving({"status": STATUS.to_json}),
        connection.Client(address),
        connection.Client(address) as channel,
    ):
        channel.send_bytes(request_)
        assert "error" in json.loads(channel.recv_bytes())
        assert Client().status() == STATUS


def test_the_status_holds_nothing_that_helps_to_undo_the_masking():
    secret = Settings(seed=987654321, calibration=Calibration(123.456, (0.0,) * 64))
    text = json.dumps(Status(state=State.MASKING, settings=secret).to_json())
    assert "987654321" not in text
    assert "123.456" not in text
