"""Writes the versions of the sample into one HTML page, which needs no other file and no network."""

import io
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

import soundfile

from streamsam.demo.spectrogram import spectrogram_png
from streamsam.demo.versions import Version
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines import registry
from streamsam.engines.verdicts import verdict
from streamsam.runtime.sample import read_sample
from streamsam.speech.profiler import Profiler, best_guess

ABOUT_ORIGINAL = (
    "<p>A synthesised female voice, before any masking. It is also the default stock voice, "
    "so a preset that gives everyone the stock voice sounds much like it.</p>"
)


def demo_page(versions: Iterable[Version], profiler: Profiler) -> str:
    original = read_sample()
    cards = [
        _card("The original", ABOUT_ORIGINAL, _player("the original", original), _guesses(profiler, original))
    ]
    cards += [_version_card(version, profiler) for version in versions]
    return Template((files(__package__) / "page.html").read_text("utf-8")).substitute(cards="\n".join(cards))


def _version_card(version: Version, profiler: Profiler) -> str:
    preset = registry.get(version.settings.preset)
    title = f"{preset.name} (recommended)" if preset is registry.recommended() else preset.name
    about = f"<p>{escape(preset.about.summary)} The delay in a call: {escape(preset.about.delay)}.</p>"
    if version.sound is None:
        return _card(title, about, f'<p class="missing">Not shown here: {escape(version.problem)}</p>')
    verdicts = {name: verdict(version.settings, name).text for name in preset.hidden(version.settings)}
    measured = _table("What it sets out to hide, and how well that works on real speakers", verdicts)
    return _card(
        title, about, _player(preset.name, version.sound), measured, _guesses(profiler, version.sound)
    )


def _card(title: str, *parts: str) -> str:
    return f"<section><h2>{escape(title)}</h2>\n{''.join(parts)}</section>"


def _player(name: str, sound: Samples) -> str:
    soundfile.write(wav := io.BytesIO(), sound, SPEECH_RATE, "PCM_16", format="WAV")
    picture, audio = _embedded("image/png", spectrogram_png(sound)), _embedded("audio/wav", wav.getvalue())
    return (
        f'<img alt="The spectrogram of {escape(name)}" src="{picture}">\n'
        f'<audio controls aria-label="{escape(name)}" src="{audio}"></audio>\n'
    )


def _embedded(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"


def _guesses(profiler: Profiler, sound: Samples) -> str:
    reading = profiler.read([sound], SPEECH_RATE) or {}
    return _table(
        "What our own classifier guesses", {name: best_guess(odds) for name, odds in reading.items()}
    )


def _table(caption: str, columns: dict[str, str]) -> str:
    cells = "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(text)}</dd></div>" for name, text in columns.items()
    )
    return f"<h3>{escape(caption)}</h3><dl>{cells}</dl>\n"
