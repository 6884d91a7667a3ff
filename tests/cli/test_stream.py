"""`streamsam stream` as a process between others."""

import shutil
import signal
import socket
import sys
from subprocess import PIPE, Popen

import numpy as np
import pytest
import soundfile

from streamsam import Masker
from streamsam.cli.commands.calls.stream import FORMATS
from streamsam.cli.main import main
from streamsam.dsp.pcm import SAMPLE_BYTES, decode, encode
from streamsam.speech.speaker import calibrate
from tests.voices import sample, vowels

STREAM = [sys.executable, "-m", "streamsam", "stream"]
FFMPEG = ["ffmpeg", "-v", "error"]
RTP_HEADER_BYTES = 12


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["end of input", "Ctrl-C"])
def test_by_default_each_block_is_revoiced_at_once_and_the_end_is_not_lost(ending):
    blocks = [encode(block, "mulaw") for block in np.split(sample(8000)[:8000], 50)]
    masker = Masker(sample_rate=8000, sample_format="mulaw", preset="revoice", seed=1)
    command = ["env", "--default-signal=INT", *STREAM, "--rate", "8000", "--format", "mulaw", "--seed", "1"]
    with Popen(command, stdin=PIPE, stdout=PIPE) as process:
        for block in blocks:
            process.stdin.write(block)
            process.stdin.flush()
            assert process.stdout.read(len(block)) == masker.process(block)
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        else:
            process.stdin.close()
        tail = process.stdout.read()
    assert tail == masker.flush() and decode(tail, "mulaw").std() > 0.001
    assert process.returncode == (130 if ending == "Ctrl-C" else 0)


def test_people_on_channels_get_their_own_voices_and_the_end_can_be_cut(tmp_path, monkeypatch, capsysbinary):
    (tmp_path / "in").write_bytes(encode(np.column_stack([sample(8000)[:8000]] * 2), "alaw"))
    flags = ["--rate", "8000", "--format", "alaw", "--channels", "2", "--people", "channels", "--no-flush"]
    with (tmp_path / "in").open() as given:
        monkeypatch.setattr(sys, "stdin", given)
        assert main(["stream", *flags]) == 0
    left, right = decode(capsysbinary.readouterr().out, "alaw").reshape(8000, 2).T
    assert abs(np.corrcoef(left, right)[0, 1]) < 0.5


def test_every_format_is_offered():
    assert tuple(SAMPLE_BYTES) == FORMATS


@pytest.mark.slow
def test_a_reader_that_goes_away_ends_it_without_a_traceback():
    with Popen(
        [*STREAM, "--rate", "8000", "--format", "s16le"], stdin=PIPE, stdout=PIPE, stderr=PIPE
    ) as process:
        process.stdout.close()
        process.stdin.write(bytes(1000))
        process.stdin.close()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_between_ffmpeg_and_the_rtp_stream_of_a_phone_call(tmp_path):
    """G.711 at 8 kHz, as SIP carries it, to two sockets of this test."""
    soundfile.write(tmp_path / "in.flac", vowels(2.0, pitch_hz=100, sample_rate=44100), 44100)
    pcm = ["-f", "mulaw", "-ar", "8000", "-ac", "1"]
    with socket.socket(type=socket.SOCK_DGRAM) as rtp, socket.socket(type=socket.SOCK_DGRAM) as rtcp:
        for end in (rtp, rtcp):
            end.bind(("127.0.0.1", 0))
        rtp.settimeout(60)
        url = f"rtp://127.0.0.1:{rtp.getsockname()[1]}?rtcpport={rtcp.getsockname()[1]}&localaddr=127.0.0.1"
        flags = [
            "--rate",
            "8000",
            "--format",
            "mulaw",
            "--as",
            "gender=female",
            "--preset",
            "strong",
            "--no-flush",
        ]
        with (
            Popen([*FFMPEG, "-nostdin", "-i", tmp_path / "in.flac", *pcm, "-"], stdout=PIPE) as source,
            Popen([*STREAM, *flags], stdin=source.stdout, stdout=PIPE) as masker,
            Popen(
                [*FFMPEG, *pcm, "-probesize", "32", "-i", "-", "-c:a", "pcm_mulaw", "-f", "rtp", url],
                stdin=masker.stdout,
            ) as sink,
        ):
            received = b""
            while len(received) < 16000:
                received += rtp.recv(2048)[RTP_HEADER_BYTES:]
    assert (source.returncode, masker.returncode, sink.returncode, len(received)) == (0, 0, 0, 16000)
    assert calibrate([decode(received, "mulaw")], 8000).pitch_hz > 180


def test_a_terminal_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["stream", "--rate", "48000", "--format", "s16le"]) == 2
    assert "between two programs" in capsys.readouterr().err
