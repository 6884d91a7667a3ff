import shutil
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamsam.cli.main import main
from streamsam.errors import SettingsError
from streamsam.live.control import config
from streamsam.live.control.config import Config, ConfigError, load_config, update_config, with_changes
from streamsam.live.control.paths import config_file
from streamsam.settings import Settings

pytestmark = pytest.mark.usefixtures("home")

TYPED = """version = 1
microphone = "Büro"  # the good one

[masking]
# for work
hide = ["gender", "age"]
steps = 3

[profiles.Interview]
goal = { age = "young" }
"""


strong = partial(Settings, preset="strong")


def write(content):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_bytes(content if isinstance(content, bytes) else content.encode())


def test_without_a_file_the_defaults_hold_and_none_is_made():
    assert load_config() == Config()
    assert not config_file().exists()


@pytest.mark.parametrize(
    "content",
    [
        TYPED,
        "\ufeff" + TYPED,
        TYPED.replace("\n", "\r\n"),
        TYPED.rstrip(),
        TYPED.replace('["gender", "age"]', '"Gender, age"'),
    ],
    ids=["clean", "bom", "crlf", "no last newline", "typed list"],
)
def test_a_file_reads_the_same_however_it_was_saved_and_keeps_its_comments(content):
    write(content)
    config = load_config()
    assert (config.microphone, config.settings) == ("Büro", strong(hide=("gender", "age"), steps=3))
    assert config.profile("Interview").goal == {"age": "young"}
    update_config(settings=config.settings.changed(steps=None, preset="subtle"))
    assert load_config().settings == Settings(hide=("gender", "age"), preset="subtle")
    assert all(comment in config_file().read_text("utf-8") for comment in ("# the good one", "# for work"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "version = 2"),
        ("version = 3", "its version is 3"),
        ("version = '1'", "its version is '1'"),
        ("version = 1\n[masking\n", "line 2"),
        ("version = 1\nhide = ['age']", r"belongs under \[masking\]"),
        ("version = 1\nbypass = true", "unknown key 'bypass'"),
        ("version = 1\nmicrophone = 3", "a name in quotes"),
        ("version = 1\n[masking]\nhide = []", "nothing to hide"),
        ("version = 1\n[masking]\nseed = 4", "unknown key 'seed'"),
        ("version = 1\n[masking]\npreset = 'none'", "unmasked"),
        ("version = 1\n[profiles.A]\nsteps = 0", r"in \[profiles.A\], steps"),
        ("version = 2\n[masking]\nhide = ['age']", "must name its preset"),
        ("version = 2\nallowed_apps = [1]", "a list of names"),
        pytest.param("version = 2\na = " + "[" * 5000, "cannot use", id="deeply nested"),
        (TYPED.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_broken_file_is_reported_and_never_overwritten(content, cause):
    write(content)
    before = config_file().read_bytes()
    for use in (load_config, lambda: update_config(echo_cancel=True)):
        with pytest.raises(ConfigError, match=cause) as error:
            use()
        assert str(config_file()) in str(error.value)
    assert config_file().read_bytes() == before


hidden = st.lists(st.sampled_from(["gender", "age", "identity"]), min_size=1)
some_settings = st.one_of(
    st.builds(
        Settings,
        hide=hidden,
        preset=st.sampled_from(["strong", "subtle"]),
        goal=st.sampled_from(["neutral", "flip", {"age": "old"}, {"gender": "male", "age": "young"}]),
        latency=st.sampled_from(["normal", "low"]),
        steps=st.none() | st.integers(1, 50),
    ),
    st.builds(Settings, hide=st.none() | hidden, pitch=st.none() | st.floats(-6, 6), timbre=st.floats(-1, 1)),
    st.builds(
        Settings,
        preset=st.just("respeak"),
        recogniser=st.sampled_from([None, "tiny"]),
        voice=st.sampled_from([None, "en_GB-cori-high"]),
    ),
    st.builds(Settings, preset=st.just("none"), noise=st.just("adaptive"), noise_level=st.floats(0.01, 1)),
)


@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture]
)  # each example edits the last one's file
@given(
    some_settings,
    st.dictionaries(st.text(min_size=1), some_settings, max_size=2),
    st.none() | st.text(min_size=1),
)
def test_what_is_stored_comes_back(chosen, profiles, microphone):
    update_config(settings=chosen, profiles=profiles, microphone=microphone)
    assert load_config() == Config(settings=chosen, profiles=profiles, microphone=microphone)


def test_the_seed_is_never_stored_and_paths_are_absolute():
    profiles = {"A": Settings(preset="respeak", voice="voices/me.onnx")}
    update_config(settings=Settings(seed=987654321, model="mine"), profiles=profiles)
    stored = tomllib.loads(config_file().read_text())
    assert stored == {
        "version": 2,
        "masking": {"preset": "revoice", "model": str(Path.cwd() / "mine")},
        "profiles": {"A": {"preset": "respeak", "voice": str(Path.cwd() / "voices/me.onnx")}},
    }


def test_a_linked_file_stays_linked(tmp_path):
    (target := tmp_path / "dotfile.toml").write_text("version = 1\n")
    config_file().parent.mkdir(parents=True)
    config_file().symlink_to(target)
    update_config(echo_cancel=True)
    assert config_file().is_symlink()
    assert "echo_cancel = true" in target.read_text()


def test_an_unknown_profile_lists_the_known_ones():
    write(TYPED)
    with pytest.raises(SettingsError, match="'Interview'"):
        load_config().profile("interview ")


def test_a_new_hide_ends_an_earlier_class():
    assert with_changes(strong(goal={"age": "old"}), {"hide": ["accent"]}) == strong(hide=["accent"])


def released_file():
    config_file().parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("samples") / "settings-1.toml", config_file())


def test_a_released_file_opens_whole():
    released_file()
    assert load_config() == Config(
        settings=strong(latency="low"),
        microphone="alsa_input.usb-headset",
        echo_cancel=True,
        profiles={
            "Interview": Settings(preset="respeak", hide=["gender"], recogniser="tiny"),
            "Young": strong(goal={"age": "young"}, steps=3),
        },
        window={"welcomed": True},
    )


@pytest.mark.parametrize(
    ("table", "meant"),
    [
        ("", Settings()),
        ("hide = ['age']", strong(hide=["age"])),
        ("noise = 'uniform'\nvoice = 'x'", strong(noise="uniform")),
        ("goal = { age = 'old' }", strong(goal={"age": "old"})),
        ("preset = 'revoice'\nsteps = 3\nlatency = 'low'\ndevice = 'cuda'", Settings()),
        ("preset = 'respeak'\nmodel = '/m'\nphase = 'input'", Settings(preset="respeak")),
        ("preset = 'none'\nnoise = 'uniform'\nsteps = 2", Settings(preset="none", noise="uniform")),
    ],
)
def test_version_1_keeps_its_meaning_also_once_it_is_written_again(table, meant):
    write(text := f"version = 1  # mine\n[masking]\n{table}\n[profiles.A]\n{table}\n")
    assert load_config() == Config(settings=meant, profiles={"A": meant})
    assert config_file().read_text() == text
    update_config(echo_cancel=True)
    assert load_config() == Config(settings=meant, profiles={"A": meant}, echo_cancel=True)
    assert config_file().read_text().startswith("version = 2  # mine")
    assert tomllib.loads(config_file().read_text())["masking"]["preset"] == meant.preset


@pytest.mark.parametrize("remembered", ["hide = ['age']", "hide = ['age']\nnoise = 'uniform'\nsteps = 2"])
def test_what_was_remembered_for_strong_neither_stops_nor_opens_revoice(run, remembered):
    write(f"version = 1\n[masking]\n{remembered}\n")
    run("set", "--preset", "revoice")
    assert load_config().settings == Settings()


def test_two_changes_at_once_are_both_kept(monkeypatch):
    """Each command waits for the other just after it has read the file, and must wait in vain."""
    real, meeting = config.with_changes, threading.Barrier(2)

    def held_up(*given):
        with suppress(threading.BrokenBarrierError):
            meeting.wait(0.2)
        return real(*given)

    monkeypatch.setattr(config, "with_changes", held_up)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(main, [["set", "--device", "cpu"], ["set", "--as", "gender=male"]])) == [0, 0]
    assert meeting.broken
    assert load_config().settings == Settings(device="cpu", goal={"gender": "male"})


def test_a_preset_without_a_hide_takes_its_own_default_also_over_a_released_file(run):
    released_file()  # it says hide = ["gender"], which its user never chose
    run("set", "--preset", "toy")
    assert load_config().settings.hide == ("age", "identity")
    run("set", "--preset", "subtle")
    assert load_config().settings.hide == ("gender",)
    run("set", "--preset", "toy", "--hide", "gender")
    run("set", "--latency", "normal")
    assert load_config().settings.hide == ("gender",)
    write('version = 1\n[masking]\npreset = "toy"\n')
    assert load_config().settings.hide == ("age", "identity")


def test_what_was_chosen_for_one_preset_stays_for_another_with_the_same_default():
    assert with_changes(strong(hide=["age"]), {"preset": "subtle"}).hide == ("age",)
