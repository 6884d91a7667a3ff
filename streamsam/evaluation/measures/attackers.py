"""Has the attacker's networks trained, each on clean and on masked speech, and makes judges of them."""

from dataclasses import replace

import numpy as np

from streamsam.errors import require_extra
from streamsam.evaluation.extraction import listen
from streamsam.evaluation.judges.extractors import Extractor
from streamsam.evaluation.judges.panel import Judge
from streamsam.evaluation.material.cache import Cache, digest, source_digest
from streamsam.evaluation.material.pieces import training_pieces
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.treatments import CLEAN, Treatment
from streamsam.evaluation.options import Options
from streamsam.evaluation.study import Study

FEWEST_SPEAKERS = 4
NOT_TRAINED = (
    "No attacker trained a network on masked speech, and one may recognise far more; --attacker DIR adds one."
)


def trained_judges(study: Study) -> list[Judge]:
    options = study.options
    if options.attacker is None or not options.aware:
        study.note(NOT_TRAINED)
        return []
    require_extra("evaluate", "torch", "torchaudio")
    from streamsam.evaluation.judges.trained.spectrogram import PIECE_SECONDS

    pieces = training_pieces(study.fit_clips, PIECE_SECONDS, options.attacker_hours, options.seed)
    names, speakers = np.unique([str(piece.clips[0].speaker) for piece in pieces], return_inverse=True)
    if len(names) < FEWEST_SPEAKERS:
        study.note(f"No network was trained: that needs {FEWEST_SPEAKERS} training speakers or more.")
        return []
    if not study.can_retrain(pieces):
        return []
    hours = sum(piece.seconds for piece in pieces if study.treatment.varies or not piece.repeat) / 3600
    study.samples["attacker"] = {"speakers": len(names), "pieces": len(pieces), "hours": round(hours, 2)}
    clean, masked = (_networks(study, side, pieces, speakers) for side in (CLEAN, study.treatment))
    return [Judge(kind, (clean[kind],), retrained=masked[kind]) for kind in clean]


def piece_spectrograms(
    pieces: list[Take], treatment: Treatment, cache: Cache, options: Options
) -> np.ndarray:
    """Shape (pieces, frames, bands), padded with NaN."""
    ear = "plain", Extractor("spectrogram", source_digest("evaluation/judges/trained/spectrogram.py"))
    title = "clean pieces" if treatment is CLEAN else "masked pieces"
    heard = listen({piece: {ear} for piece in pieces}, treatment, cache, title, options)
    return heard.rows(pieces, "whole", ear)


def _networks(
    study: Study, treatment: Treatment, pieces: list[Take], speakers: np.ndarray
) -> dict[str, Extractor]:
    from streamsam.evaluation.judges.trained.inputs import KINDS
    from streamsam.evaluation.judges.trained.training import Recipe, train

    options, side = study.options, "clean" if treatment is CLEAN else "masked"
    assert options.attacker is not None
    cache = Cache(options.attacker)
    spectrograms = piece_spectrograms(pieces, treatment, cache, options)
    material = digest(spectrograms, speakers, source_digest("evaluation/judges/trained/*.py"))
    warps = treatment is not CLEAN and study.traits.shifts
    whole = Recipe("", options.attacker_channels, options.attacker_steps, options.seed, warps)
    networks = {}
    for name, kind in KINDS.items():
        channels, steps = max(4, round(kind.size * whole.channels)), max(1, round(kind.size * whole.steps))
        recipe = replace(whole, kind=name, channels=channels, steps=steps)
        identity = digest(material, recipe)
        checkpoint = cache.folder / f"{name}-{side}-{identity[:12]}.pt"
        train(recipe, spectrograms, speakers, checkpoint, options.judge_device)
        networks[name] = Extractor(name, identity, checkpoint, options.judge_device)
    return networks
