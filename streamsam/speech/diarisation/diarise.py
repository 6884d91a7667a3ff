"""Finds who speaks when (diarisation), and where that is in doubt.

Voiceprints of 1.6 s group the speech by person. Two finer judges then learn those people: voiceprints of
0.4 s, and a network that hears every 20 ms. A stretch is sure only if together they hear nobody else in it,
and the segmentation model hears the same one voice as around it, and no other sound.
"""

import logging

import numpy as np

from streamsam.dsp.samples import Floats
from streamsam.speech.diarisation.floor import NOBODY, best_path, likeness, step_owners, window_owners
from streamsam.speech.diarisation.grouping import group_windows, too_alike
from streamsam.speech.diarisation.listening import STEP_S, WINDOW_STEPS, Heard
from streamsam.speech.diarisation.neighbours import other_voice
from streamsam.speech.diarisation.network import presence
from streamsam.speech.steps import bridged, runs, smoothed, widened
from streamsam.speech.turns import MAX_PEOPLE, Turn
from streamsam.speech.voiceprint import sharpened, unit

AUDIBLE_BELOW_DB, OTHER_SOUND_BELOW_DB = 25.0, 15.0  # of the mean level of speech
NETWORK_SHARE = 0.7  # of the evidence, which runs from 0 to 1
DOUBT = 0.4  # this much evidence of someone else
OVERLAP = 0.7  # and this much from the network gives that person a turn too
PERHAPS_OVERLAP = 0.1  # the segmentation model's probability of two voices
OTHER_VOICE = 0.4  # and of another voice than that of the speech around
PERHAPS_SPEECH = 0.25  # and of speech, beside some that is likelier than not
STRANGER = 0.5  # a window with less than this share of its person's usual likeness is someone else's
# In steps of 20 ms:
SMOOTHING = 9
DOUBT_MARGIN, EDGE_MARGIN = 4, 6
LONGEST_PAUSE = 35  # inside a turn; a longer one could hide someone's faint word
PADDING = 4  # around a turn, for its faint first and last sounds
LEAST_SURE, LEAST_OVERLAP = 30, 8
LEAST_EXTRA = 100  # of a voice beyond the number given, to be worth a warning

log = logging.getLogger(__name__)


def diarise(heard: Heard, people: int | None) -> list[Turn]:
    """The turns in order, with the people numbered as they first speak. None finds their number too.

    There may be fewer people than asked for, or none, if the recording has too little speech.
    """
    is_audible, is_other_sound = audible_steps(heard)
    if not (is_audible.any() and len(heard.prints)):
        return []
    short = sharpened(heard.short_prints)
    labels = group_windows(heard, short, is_audible, people, MAX_PEOPLE)
    evidence, chances = weigh(heard, short, is_audible, labels)
    owners = best_path(evidence, is_audible)
    other = other_voice(heard, owners, is_audible)
    # Each sign of someone else, as a share of what puts a step in doubt.
    signs = [_of_others(smoothed(evidence, SMOOTHING), owners) / DOUBT, heard.overlap / PERHAPS_OVERLAP]
    risk = np.max([*signs, other / OTHER_VOICE], axis=0)
    strangeness = _strangeness(heard, owners, is_audible)
    in_doubt = widened((risk > 1) | is_other_sound, DOUBT_MARGIN)
    in_doubt |= _near_changes(owners, is_audible) | (strangeness > 1)
    is_heard = _second_voices(smoothed(evidence, SMOOTHING), owners, heard.overlap > 0.5)
    is_heard |= smoothed(chances, SMOOTHING) > OVERLAP
    # Voices beyond the number given go, in doubt, to whichever of the main speakers they are most like.
    main = np.argsort(-np.bincount(owners[is_audible], minlength=evidence.shape[1]))[:people]
    if np.count_nonzero(is_audible & ~np.isin(owners, main)) >= LEAST_EXTRA:
        log.warning("There seem to be more voices than %d. The others' turns are in doubt.", len(main))
    for start, end in runs(~np.isin(owners, main)):
        owners[start:end], in_doubt[start:end] = main[evidence[start:end, main].sum(axis=0).argmax()], True
        risk[start:end] = 2
    in_doubt |= np.isin(owners, too_alike(heard, labels))
    if people and evidence.shape[1] < people:  # someone said too little for a voiceprint
        for start, end in runs(smoothed(other, SMOOTHING) > OTHER_VOICE):
            if end - start >= LEAST_OVERLAP:
                owners[start:end], in_doubt[start:end] = evidence.shape[1], True
        is_heard = np.pad(is_heard, [(0, 0), (0, 1)])
    return _turns(owners, is_audible, ~in_doubt, is_heard, np.maximum(risk, strangeness))


def weigh(heard: Heard, short: Floats, is_audible: np.ndarray, labels: np.ndarray) -> tuple[Floats, Floats]:
    """Twice (steps, people): all the evidence that each is heard, and the network's part of it."""
    count = labels.max() + 1
    rough = likeness(short, step_owners(heard, labels), is_audible, count)
    floor = best_path(rough, is_audible)
    in_doubt = _near_changes(floor, is_audible) | (is_audible & (_of_others(rough, floor) > 0.5))
    teachers = np.where(in_doubt, NOBODY, floor)
    if len(np.unique(teachers[teachers != NOBODY])) < 2:
        return rough, np.zeros_like(rough)
    chances = presence(heard.spectra, teachers, is_audible, count)
    fine = likeness(short, teachers, is_audible, count) * is_audible[:, None]
    return NETWORK_SHARE * chances + (1 - NETWORK_SHARE) * fine, chances


def audible_steps(heard: Heard) -> tuple[np.ndarray, np.ndarray]:
    """The steps that are in or beside speech and loud enough to be a part of it, and those of other sounds.

    Such a sound may be anyone's laugh or cough, or a word that was missed.
    """
    is_speech = heard.speech > PERHAPS_SPEECH  # the model is unsure of voices far from the microphone
    for start, end in runs(is_speech):
        is_speech[start:end] = heard.speech[start:end].max() > 0.5
    if not is_speech.any():
        return is_speech, is_speech
    parts = np.array_split(heard.spectra, 64)
    power = np.concatenate([np.exp(part, dtype=np.float32).sum(axis=1) for part in parts])
    level = np.median(smoothed(power, 25)[is_speech])
    above_noise = min(2.5 * np.percentile(power, 5), level / 10)
    is_audible = power > max(level * 10 ** (-AUDIBLE_BELOW_DB / 10), above_noise)
    is_loud = smoothed(power, 5) > max(level * 10 ** (-OTHER_SOUND_BELOW_DB / 10), 2 * above_noise)
    near_speech = widened(is_speech, 10)
    return is_audible & near_speech, is_loud & ~near_speech


def _of_others(evidence: Floats, owners: np.ndarray) -> Floats:
    return np.where(np.arange(evidence.shape[1]) == owners[:, None], 0, evidence).max(axis=1)


def _second_voices(evidence: Floats, owners: np.ndarray, is_overlap: np.ndarray) -> np.ndarray:
    """(steps, people): in each overlap, the two who are likeliest to speak."""
    is_heard = np.zeros(evidence.shape, bool)
    for start, end in runs(is_overlap):
        has_floor = np.isin(np.arange(evidence.shape[1]), owners[start:end])
        is_heard[start:end, np.argsort(evidence[start:end].mean(axis=0) + has_floor)[-2:]] = True
    return is_heard


def _near_changes(owners: np.ndarray, is_audible: np.ndarray) -> np.ndarray:
    near = np.zeros(len(owners), bool)
    for person in np.unique(owners):
        near |= widened(is_audible & (owners == person), EDGE_MARGIN) & (owners != person)
    return near


def _strangeness(heard: Heard, owners: np.ndarray, is_audible: np.ndarray) -> Floats:
    """For each step, how unlike its person the windows in their turns are there. Over 1 is a stranger."""
    strangeness, prints = np.zeros(len(owners)), sharpened(heard.prints)
    whose = window_owners(heard, owners, is_audible)
    for person in np.unique(whose[whose != NOBODY]):
        cosines = prints[whose == person] @ unit(prints[whose == person].mean(axis=0))
        shortfalls = (1 - cosines / np.median(cosines)) / (1 - STRANGER)
        for start, shortfall in zip(heard.starts[whose == person], shortfalls, strict=True):
            window = strangeness[start : start + WINDOW_STEPS]
            np.maximum(window, shortfall, out=window)
    return strangeness


def _turns(
    owners: np.ndarray, is_audible: np.ndarray, is_sure: np.ndarray, is_heard: np.ndarray, risk: Floats
) -> list[Turn]:
    found = []
    for person in np.unique(owners):
        own = owners == person
        speaks = widened(bridged(own & is_audible, LONGEST_PAUSE, own), PADDING) & own
        sure = np.zeros(len(owners), bool)
        for start, end in runs(speaks & is_sure):
            sure[start:end] = np.count_nonzero(is_audible[start:end]) >= LEAST_SURE
        unsure = speaks & ~sure
        for start, end in runs(is_heard[:, person] & ~own):
            unsure[start:end] = end - start >= LEAST_OVERLAP
        found += [(start, end, person, True) for start, end in runs(sure)]
        found += [(start, end, person, False) for start, end in runs(unsure) if is_audible[start:end].any()]
    found.sort()
    # A sound that may be anyone's does not decide who spoke first.
    order = [person for _, _, person, sure in found if sure]
    order += [person for start, end, person, _ in found if end - start >= LEAST_SURE]
    order = list(dict.fromkeys(order + [person for _, _, person, _ in found]))
    return [
        Turn(
            *(round(start * STEP_S, 2), round(end * STEP_S, 2), order.index(person) + 1, sure),
            doubt=_doubt(risk[start:end], sure=sure),
        )
        for start, end, person, sure in found
    ]


def _doubt(risk: Floats, *, sure: bool) -> float:
    """It ranks turns, and is no probability."""
    worst = smoothed(risk.clip(0, 2), LEAST_OVERLAP).max()
    return round(float(min(worst, 1) / 2 if sure else 0.51 + 0.48 * risk.clip(0, 2).mean() / 2), 2)
