"""How revoice's vocoder compares with WORLD's, and what becomes of quiet speech and of whispers.

python -m benchmarks.revoice_sounds --corpus PATH --out DIR [--download] [--model DIR]
"""

import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import soxr

from benchmarks.revoice_gates import at_level
from benchmarks.support.harness import Result, Run, main, make_parser, markdown_table, printed
from streamsam import mask_array
from streamsam.corpora.corpus import with_splits
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.revoice import features as layout
from streamsam.engines.revoice.vocoder import Vocoder
from streamsam.engines.revoice.weights import weights_digest
from streamsam.errors import StreamSamError
from streamsam.evaluation.extraction import WORD_GAP
from streamsam.evaluation.judges.models import dnsmos_weights, whisper_folder
from streamsam.evaluation.judges.recogniser import transcribe
from streamsam.evaluation.material.cache import package_digest
from streamsam.evaluation.material.sampling import shuffled
from streamsam.evaluation.measures.word_errors import pack, word_errors
from streamsam.evaluation.options import Options
from streamsam.media.decode import read_mono
from streamsam.training.revoice.data.streams import whispered

MINUTES = 3
RATE = layout.SAMPLE_RATE_HZ

Treatment = Callable[[Samples, int, str | None], Samples]  # the sound, a seed, the model folder


def revoiced(sound: Samples, seed: int, model: str | None, level_db: float = -25) -> Samples:
    levelled = at_level(sound, level_db).astype(np.float32)
    return mask_array(levelled, SPEECH_RATE, preset="revoice", seed=seed, model=model)


def through_world(sound: Samples, seed: int, model: str | None) -> Samples:
    """The same network and the same voice, with WORLD's offline synthesis in place of ours."""
    import pyworld

    with mock.patch.object(Vocoder, "speak", autospec=True, side_effect=Vocoder.speak) as speak:
        revoiced(sound, seed, model)
    features, rate = np.concatenate([call.args[2][0] for call in speak.call_args_list]), 2 * layout.TOP_HZ
    to_bins = layout.interpolation(layout.ENVELOPE_HZ, np.linspace(0, layout.TOP_HZ, 513))
    pitch = np.exp(features[:, layout.LOG_PITCH]) * (features[:, layout.VOICING] > 0.5)
    noise = pyworld.decode_aperiodicity(features[:, layout.APERIODICITY].clip(None, -0.6), rate, 1024)
    spoken = pyworld.synthesize(pitch, np.exp(features[:, layout.ENVELOPE] @ to_bins), noise, rate, 10)
    return soxr.resample(spoken, rate, SPEECH_RATE).astype(np.float32)


def as_whisper(sound: Samples, seed: int, _model: str | None) -> Samples:
    breath = whispered(soxr.resample(sound, SPEECH_RATE, RATE), np.random.default_rng(seed))
    return at_level(soxr.resample(breath, RATE, SPEECH_RATE), -25).astype(np.float32)


TREATMENTS: dict[str, Treatment] = {
    "not masked": lambda sound, *_: sound,
    "masked": revoiced,
    "masked, with WORLD's vocoder": through_world,
    "masked, from −50 dBFS": partial(revoiced, level_db=-50),
    "masked, from −5 dBFS, clipped": partial(revoiced, level_db=-5),
    "simulated whisper, not masked": as_whisper,
    "simulated whisper, masked": lambda *given: revoiced(as_whisper(*given), *given[1:]),
}


def read_windows(run: Run, split: str, minutes: float) -> list[tuple[Samples, str]]:
    """Sound for the recogniser, and its words. LibriSpeech's if the corpus has any."""
    clips = [clip for clip in with_splits(run.clips, run.seed) if clip.split == split and clip.text]
    clips = [clip for clip in clips if clip.corpus == "librispeech"] or clips
    timed = (
        (clip, len(read_mono(clip.path, SPEECH_RATE)) / SPEECH_RATE) for clip in shuffled(clips, run.seed)
    )
    if not (takes := pack(timed, minutes)):
        raise StreamSamError(f"the corpus has no transcribed clip in its {split} split")
    return [
        (
            np.concatenate([np.pad(read_mono(clip.path, SPEECH_RATE), (0, WORD_GAP)) for clip in take.clips]),
            " ".join(clip.text or "" for clip in take.clips),
        )
        for take in takes
    ]


def score(windows: list[tuple[Samples, str]], treat: Treatment, model: str | None, whisper: Path) -> Result:
    """Each window gets another voice."""
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    from streamsam.evaluation.judges.dnsmos import WINDOW, opinion_score

    normalise = EnglishTextNormalizer(json.loads((whisper / "normalizer.json").read_bytes()))
    said = [normalise(text) for _, text in windows]
    sounds = [treat(sound, seed, model) for seed, (sound, _) in enumerate(windows)]
    errors = word_errors(said, (transcribe(sound, whisper) for sound in sounds), normalise).sum()
    words, weights = sum(len(text.split()) for text in said), dnsmos_weights()
    if weights is None:
        raise StreamSamError("DNSMOS needs the speechmos package")
    parts = (sound[start:][:WINDOW] for sound in sounds for start in range(0, len(sound) - 1, WINDOW))
    scores = [opinion_score(part, weights) for part in parts if len(part) > WINDOW / 3]
    return {"words": words, "wer": errors / words, "dnsmos": np.mean(scores)}


def measure(run: Run) -> Result:
    model, size = run.args.model, "tiny" if run.quick else "base"
    whisper = whisper_folder(Options(whisper=size, download=run.args.download))
    windows, source = read_windows(run, "test", 0.05 if run.quick else MINUTES), package_digest()

    def step(name: str, work: Callable[[], Result]) -> Result:
        return run.step(name, work, weights_digest(model), source)

    return {
        "recogniser": f"Whisper {size}",
        "speech": {
            name: step(name, partial(score, windows, x, model, whisper)) for name, x in TREATMENTS.items()
        },
    }


def tables(result: Result) -> dict[str, str]:
    speech = [
        [name, x["words"], f"{100 * x['wer']:.1f}", f"{x['dnsmos']:.2f}"]
        for name, x in result["speech"].items()
    ]
    header = ["speech", "words", f"WER by {result['recogniser']}, %", "DNSMOS"]
    return {"Revoice sounds: vocoder, levels and whispers": markdown_table(header, speech)}


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Measure revoice's vocoder, and what it makes of unusual input.")
    add = parser.add_argument
    add("--download", action="store_true", help="fetch the recogniser from huggingface.co")
    add("--model", metavar="DIR", help="other weights than the bundled ones")
    return main("revoice_sounds", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
