"""What in revoice's sound tells a speaker: small networks learn from one cue at a time.

python -m benchmarks.identity_cues --corpus PATH --out DIR [--attacker DIR] [--model DIR]

Only training speakers are heard, so a change to revoice may be chosen by these figures.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from scipy import fft

from benchmarks.support.evaluated import spanned
from benchmarks.support.harness import Result, Run, main, make_parser, markdown_table, printed
from streamsam.corpora.corpus import with_splits
from streamsam.errors import StreamSamError
from streamsam.evaluation.api import Masking, Options
from streamsam.evaluation.judges.trained import training
from streamsam.evaluation.judges.trained.spectrogram import FRAMES_PER_SECOND, PIECE_SECONDS
from streamsam.evaluation.material.cache import Cache, derived_seed, digest
from streamsam.evaluation.material.pieces import training_pieces
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.measures.attackers import piece_spectrograms
from streamsam.settings import Settings

CHANNELS, STEPS = 128, 900
SCORED_EVERY = 4  # speakers
SCORED_PIECES = 20  # of each of them, at most
WARP_SECONDS = 0.5  # between the random offsets of a time warp
ENVELOPE_COEFFICIENTS = 14  # of the cepstrum; the harmonics lie above them
SHUFFLED_FRAMES = 4

Alteration = Callable[[np.ndarray, np.random.Generator], np.ndarray]  # of (frames, bands)


def warped(frames: np.ndarray, random: np.random.Generator, most_seconds: float) -> np.ndarray:
    """Each frame comes up to `most_seconds` late, as through a buffer whose length drifts."""
    times = np.arange(len(frames))
    knots = np.arange(0, len(frames) + FRAMES_PER_SECOND, WARP_SECONDS * FRAMES_PER_SECOND)
    lags = np.interp(times, knots, random.uniform(0, most_seconds * FRAMES_PER_SECOND, len(knots)))
    return frames[np.rint(times - lags).clip(0).astype(int)]


def liftered(frames: np.ndarray, _: np.random.Generator, kept: slice) -> np.ndarray:
    cepstra = np.zeros_like(frames)
    cepstra[:, kept] = fft.dct(frames)[:, kept]
    return fft.idct(cepstra)


def shuffled(frames: np.ndarray, random: np.random.Generator) -> np.ndarray:
    blocks = np.split(frames, np.arange(SHUFFLED_FRAMES, len(frames), SHUFFLED_FRAMES))
    return np.concatenate([blocks[number] for number in random.permutation(len(blocks))])


CUES: dict[str, Alteration] = {
    "Everything": lambda frames, _: frames,
    "Timing warped by up to 40 ms": partial(warped, most_seconds=0.04),
    "Timing warped by up to 200 ms": partial(warped, most_seconds=0.2),
    "Blocks of 40 ms in random order": shuffled,
    "The spectral envelope alone": partial(liftered, kept=slice(ENVELOPE_COEFFICIENTS)),
    "The harmonics alone": partial(liftered, kept=slice(ENVELOPE_COEFFICIENTS, None)),
    "Loudness alone": partial(liftered, kept=slice(1)),
}


def altered(spectrograms: np.ndarray, alter: Alteration, seed: int) -> np.ndarray:
    result, random = spectrograms.copy(), np.random.default_rng(seed)
    for piece in result:
        length = np.isfinite(piece[:, 0]).sum()
        piece[:length] = alter(piece[:length].astype(np.float32), random)
    return result


def trials(pieces: Sequence[Take]) -> np.ndarray:
    """Pairs from different clips, within one corpus and gender."""
    clips = [piece.clips[0] for piece in pieces]
    names = np.array([clip.name for clip in clips])
    groups = np.array([f"{clip.corpus} {clip.labels.get('gender')}" for clip in clips])
    return np.triu((groups[:, None] == groups) & (names[:, None] != names))


def pooled(pieces: Sequence[Take], embeddings: np.ndarray) -> tuple[list[Take], np.ndarray]:
    """Two mean embeddings of each speaker, from alternate clips, and a piece that stands for each."""
    clips: dict[str, list[str]] = defaultdict(list)
    halves: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number, piece in enumerate(pieces):
        speaker, name = str(piece.clips[0].speaker), piece.clips[0].name
        if name not in clips[speaker]:
            clips[speaker].append(name)
        halves[speaker, clips[speaker].index(name) % 2].append(number)
    means = np.stack([embeddings[numbers].mean(axis=0) for numbers in halves.values()])
    return [pieces[numbers[0]] for numbers in halves.values()], means


def error_rate(pieces: Sequence[Take], embeddings: np.ndarray) -> Result:
    directions = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    draws = statistics.eer_draws(directions @ directions.T, trials(pieces), speakers_of(pieces))
    return statistics.estimate(draws, "eer")


def speakers_of(pieces: Sequence[Take]) -> np.ndarray:
    return np.array([str(piece.clips[0].speaker) for piece in pieces])


class Cues:
    """The masked pieces, divided by speaker into those to learn from and those to score."""

    def __init__(self, run: Run) -> None:
        options = Options(seed=run.seed, progress=True)
        clips = [clip for clip in with_splits(run.clips, run.seed) if clip.split == "train"]
        pieces = training_pieces(clips, PIECE_SECONDS, options.attacker_hours, run.seed)
        speakers = speakers_of(pieces)
        names = sorted(set(speakers.tolist()), key=partial(derived_seed, run.seed))
        held_out = names[::SCORED_EVERY]
        self._taught = ~np.isin(speakers, held_out)
        firsts = np.array([not piece.repeat for piece in pieces], bool)
        own = (np.flatnonzero((speakers == name) & firsts)[:SCORED_PIECES] for name in held_out)
        self._scored = [number for numbers in own for number in numbers]
        self._pieces = [pieces[number] for number in self._scored]
        first, second = (speakers[self._scored][side] for side in np.nonzero(trials(self._pieces)))
        if len(set(first == second)) < 2:
            raise StreamSamError("the corpus needs more training speakers, with several clips each")
        cache = Cache(run.args.attacker or str(run.out))
        masking = Masking(Settings(preset=run.args.preset, model=run.args.model))
        self._spectrograms = piece_spectrograms(pieces, masking, cache, options)
        self._run, self._speakers = run, speakers
        self.sample = {"taught": len(names) - len(held_out), "scored": len(held_out)}

    def error_rates(self, cue: str) -> Result:
        run, heard = self._run, altered(self._spectrograms, CUES[cue], self._run.seed)
        recipe = training.Recipe("ecapa", *((8, 2) if run.quick else (CHANNELS, STEPS)), run.seed, warps=True)
        checkpoint = run.step_file(cue, ".pt", digest(heard), recipe)
        numbers = np.unique(self._speakers[self._taught], return_inverse=True)[1]
        training.train(recipe, heard[self._taught], numbers, checkpoint, "cpu")
        scored = [torch.from_numpy(x[np.isfinite(x[:, 0])]).float() for x in heard[self._scored]]
        embeddings = training.spectrogram_embeddings(scored, recipe.kind, checkpoint, "cpu")
        return {
            "one piece": error_rate(self._pieces, embeddings),
            "half of a speaker's pieces": error_rate(*pooled(self._pieces, embeddings)),
        }


def measure(run: Run) -> Result:
    cues = Cues(run)
    rates = {cue: cues.error_rates(cue) for cue in run.args.only or CUES}
    return {"preset": run.args.preset, "speakers": cues.sample, "cues": rates}


def tables(result: Result) -> dict[str, str]:
    cues = result["cues"]
    header = ["the network hears", *(f"EER, %, {heard}" for heard in next(iter(cues.values())))]
    rows = [[cue, *(spanned(x, name="eer") for x in rates.values())] for cue, rates in cues.items()]
    return {"Identity cues": markdown_table(header, rows)}


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Find out what in revoice's sound tells a speaker.")
    add = parser.add_argument
    add("--only", nargs="+", choices=CUES, metavar="CUE", help="measure only these, such as Everything")
    add("--attacker", metavar="DIR", help="reuse the masked pieces that `evaluate --attacker DIR` keeps")
    add("--model", metavar="DIR", help="other weights than the bundled ones")
    add("--preset", default="revoice", help="put another preset through the same trials")
    return main("identity_cues", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
