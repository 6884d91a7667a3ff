"""`mask --preset respeak` with the real models."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from streamsam import mask_array, mask_file, mask_folder
from streamsam.cli.main import main
from streamsam.corpora.clip import Clip
from streamsam.engines import registry
from streamsam.engines.respeak import models
from streamsam.engines.respeak.recogniser import load_recogniser
from streamsam.engines.respeak.stock_voice import TONE_HZ, load_voice
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.treatments import Masking
from streamsam.speech.speaker import calibrate
from streamsam.speech.text.transcript import UNCLEAR, Phrase, read_transcript
from tests.tracing import STREAMSAM, Trace, needs_strace

pytestmark = pytest.mark.slow

SPEECH_RATE = 16000
FLAGS = ["--preset", "respeak", "--recogniser", "tiny"]


@pytest.fixture
def talk(say, tmp_path, monkeypatch):
    """in.wav in the current folder: two phrases, from 1 s and from 5 s."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    sound = np.zeros(8 * SPEECH_RATE, np.float32)
    for start, speech in ((1, say("The meeting is on Thursday.")), (5, say("Please bring the letter."))):
        sound[start * SPEECH_RATE : start * SPEECH_RATE + len(speech)] = speech
    soundfile.write("in.wav", sound, SPEECH_RATE)
    return sound


def sound_of(name):
    return soundfile.read(name, dtype="float32")[0]


def test_a_transcript_is_saved_corrected_and_spoken(tiny, talk, tmp_path):
    assert main(["mask", "in.wav", "first.wav", *FLAGS, "--save-transcript", "words.txt"]) == 0
    words = tmp_path / "words.txt"
    first, second = read_transcript(words)
    assert ("Thursday" in first.text, "letter" in second.text) == (True, True)
    assert (first.start_s, second.start_s) == pytest.approx((1, 5), abs=0.2)
    out = sound_of("first.wav")
    assert len(out) == len(talk)
    assert not out[: round(0.8 * SPEECH_RATE)].any()
    assert not out[4 * SPEECH_RATE : round(4.8 * SPEECH_RATE)].any()

    # The output follows from the text alone: another sound of the same length gives the same samples.
    soundfile.write("noise.wav", np.random.default_rng(0).uniform(-0.5, 0.5, len(talk)), SPEECH_RATE)
    mask_file("noise.wav", "again.wav", transcript=words, **tiny.options())
    np.testing.assert_array_equal(sound_of("again.wav"), out)

    words.write_text(words.read_text().replace("Thursday", "Monday").replace(second.text, UNCLEAR))
    absent = ["--preset", "respeak", "--recogniser", "small"]  # no recogniser is needed
    assert main(["mask", "in.wav", "mended.wav", *absent, "--transcript", "words.txt"]) == 0
    mended = sound_of("mended.wav")
    assert "Monday" in load_recogniser(models.locate(tiny)[0], "en").words(mended[: 4 * SPEECH_RATE])
    assert np.abs(np.fft.rfft(mended[4 * SPEECH_RATE :])).argmax() / 4 == pytest.approx(TONE_HZ, abs=2)


@needs_strace
def test_once_the_models_are_there_nothing_contacts_the_network(tiny, talk, tmp_path):
    trace = Trace(tmp_path)
    trace.run(*STREAMSAM, "mask", "in.wav", "out.wav", *FLAGS)
    assert trace.contacts == []


def test_channels_are_mixed_and_get_one_voice(tiny, say):
    speech = np.pad(say("Good morning.", 44100), 22050)
    out = mask_array(np.column_stack([0 * speech, speech]), 44100, **tiny.options())
    assert out.shape == (len(speech), 2)
    assert 0.3 < np.abs(out).max() < 1
    np.testing.assert_array_equal(*out.T)


def test_channels_in_opposite_phase_do_not_cancel(tiny, talk, tmp_path):
    soundfile.write("in.wav", np.column_stack([talk, -talk])[: 4 * SPEECH_RATE], SPEECH_RATE)
    assert main(["mask", "in.wav", "out.wav", *FLAGS, "--save-transcript", "words.txt"]) == 0
    assert "Thursday" in read_transcript(tmp_path / "words.txt")[0].text


def test_a_recording_without_speech_is_warned_of(tiny, caplog):
    assert not mask_array(np.zeros(SPEECH_RATE), SPEECH_RATE, **tiny.options()).any()
    assert "No speech was recognised" in caplog.text


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 2), (SPEECH_RATE, 3)])
def test_empty_and_silent_input_keeps_its_shape(tiny, shape):
    np.testing.assert_array_equal(
        mask_array(np.zeros(shape), SPEECH_RATE, **tiny.options()), np.zeros(shape, "f")
    )


def test_a_folder_is_respoken_and_its_manifest_holds_no_words(tiny, talk, tmp_path):
    (tmp_path / "in").mkdir()
    soundfile.write("in/a.wav", talk[: 4 * SPEECH_RATE], SPEECH_RATE)
    assert len(mask_folder("in", "out", **tiny.options()).masked) == 1
    assert sound_of("out/a.wav").std() > 0.02
    assert not any(b"Thursday" in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_evaluate_runs_the_same_engine(tiny, talk, tmp_path):
    treatment, clips = Masking(tiny), (Clip(tmp_path / "in.wav", "in.wav", "ann", "test"),)
    assert treatment.traits(("clips",)).description["model_digest"] == models.digest(tiny)
    in_a_call = treatment.apply(Take("call", clips), talk[: 4 * SPEECH_RATE], 1)
    np.testing.assert_array_equal(
        in_a_call, mask_array(talk[: 4 * SPEECH_RATE], SPEECH_RATE, **tiny.options())
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["in.wav", "out.wav", "--transcript", "kept.txt"], 2, "respeak only"),
        (["in.wav", "out.wav", *FLAGS, "--save-transcript", "kept.txt"], 1, "--overwrite replaces it"),
        (["in.wav", "out.wav", *FLAGS, "--save-transcript", "./in.wav", "--overwrite"], 2, "also IN or OUT"),
        (["in.wav", "out.wav", *FLAGS, "--save-transcript", "out.wav"], 2, "also IN or OUT"),
        (["in.wav", "out.wav", *FLAGS, "--save-transcript", "-"], 2, "is a file"),
        (["in.wav", "out.wav", *FLAGS, "--save-transcript", "a", "--transcript", "b"], 2, "choose one"),
        (["in.wav", "out.wav", *FLAGS, "--transcript", "kept.txt"], 1, "not a StreamSAM transcript"),
        ([".", "out", *FLAGS, "--transcript", "kept.txt"], 2, "belongs to one recording"),
    ],
)
def test_wrong_use_of_transcripts_loses_nothing(
    tiny, tmp_path, monkeypatch, capsys, arguments, status, message
):
    monkeypatch.chdir(tmp_path)
    soundfile.write("in.wav", np.zeros(SPEECH_RATE), SPEECH_RATE)
    (tmp_path / "kept.txt").write_text("an hour of corrections")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["mask", *arguments]) == status
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_text_is_only_ever_read_aloud(tiny):
    voice = load_voice(models.locate_voice(tiny))
    np.testing.assert_array_equal(
        voice.speak("no [[way]]\0 out", SPEECH_RATE), voice.speak("no way out", SPEECH_RATE)
    )
    assert not len(voice.speak("...", SPEECH_RATE))


def test_the_benchmark_runs(tiny, talk, tmp_path, capsys):
    from benchmarks.respeak import command

    shutil.copy("in.wav", "a.wav")
    text = "The meeting is on Thursday. Please bring the letter."
    (tmp_path / "corpus.csv").write_text(f"path,speaker,split,gender,text\na.wav,ann,test,female,{text}\n")
    assert command(["--corpus", "corpus.csv", "--out", "figures", "--quick", "--recognisers", "tiny"]) == 0
    row = json.loads((tmp_path / "figures/respeak.json").read_text())["recognisers"]["tiny"]
    assert (row["words"], row["tones"]) == (9, 0)
    assert row["wer"]["value"] < 0.25
    assert "| tiny |" in capsys.readouterr().out


def test_a_tone_plays_inside_a_line(tiny):
    voice = load_voice(models.locate_voice(tiny))
    start, whole = (voice.speak(text, SPEECH_RATE) for text in ("I met", f"I met {UNCLEAR} today."))
    np.testing.assert_array_equal(whole[: len(start)], start)
    second = whole[len(start) :][: round(0.3 * SPEECH_RATE)]
    assert np.abs(np.fft.rfft(second, SPEECH_RATE)).argmax() == TONE_HZ
    assert len(whole) > len(start) + 0.5 * SPEECH_RATE


def test_each_person_has_a_pitch_of_their_own_and_is_still_understood(tiny):
    script, pitches = [Phrase(0.2, "The weather is lovely this morning.")], []
    recogniser = load_recogniser(models.locate(tiny)[0], "en")
    for person in range(3):
        engine = registry.get("respeak").for_transcript(tiny, SPEECH_RATE, script, person)
        engine.process(np.zeros(4 * SPEECH_RATE, np.float32))
        spoken = engine.flush()[-4 * SPEECH_RATE :]
        assert "lovely this morning" in recogniser.words(spoken).lower()
        pitches.append(12 * np.log2(calibrate([spoken], SPEECH_RATE).pitch_hz))
    assert np.diff(sorted(pitches)).min() > 2
