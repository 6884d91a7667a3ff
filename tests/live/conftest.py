import tempfile
from contextlib import ExitStack

import pytest

from streamsam.cli.main import main
from tests.live.fakes import FakeEngine, FakeSystem
from tests.live.rig import needs, running, voice
from tests.rigs.sound_server import KINDS, SoundServer
from tests.toy_preset import toy_preset


@pytest.fixture(autouse=True)
def toy():
    """Most tests here are about the session, so they use a preset that starts at once."""
    with toy_preset():
        yield


@pytest.fixture(params=[needs(kind) for kind in KINDS])
def quiet_server(request):
    with SoundServer(request.param) as server:
        yield server


@pytest.fixture
def server(quiet_server):
    """Each server in turn, with someone talking into its microphone."""
    quiet_server.speak(voice())
    return quiet_server


@pytest.fixture(params=[needs("pulse")])
def one_server(request):
    """For what does not depend on the kind of server."""
    with SoundServer(request.param) as server:
        server.speak(voice())
        yield server


@pytest.fixture
def home(monkeypatch):
    """Empty folders for the settings and the control channel, and no sound server."""
    with tempfile.TemporaryDirectory(prefix="live-") as folder:
        monkeypatch.setenv("XDG_CONFIG_HOME", f"{folder}/config")
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/none")
        yield


@pytest.fixture
def system(home):
    return FakeSystem()


@pytest.fixture
def engines():
    """Each FakeEngine that `start` has built, oldest first."""
    return []


@pytest.fixture
def start(system, engines):
    """Start a session on the fake sound system, ending any earlier one, and return its client."""

    def build_fake(settings):
        engines.append(FakeEngine(settings, system.clock))
        return engines[-1]

    def start(config=None, build=build_fake, **options):
        session.close()
        fakes = {"connect": lambda: system, "clock": system.clock}
        return session.enter_context(running(config, build=build, **fakes, **options))

    with ExitStack() as session:
        yield start


@pytest.fixture
def run(capsys):
    """Run a command, check its exit status, and return what it printed."""

    def run(*arguments, status=0):
        code, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert code == status, printed
        return printed.out + printed.err

    return run
