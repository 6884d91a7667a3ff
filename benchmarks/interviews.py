"""Turns and `check`, on real meetings and on conversations that are built from actors and readers.

python -m benchmarks.interviews --corpus CORPUS --out DIR [--meetings FOLDER] [--split valid] [--minutes 60]

Run again with the same --out, it repeats only what depends on weights that have changed.
"""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.files import MemoryWatch
from benchmarks.support.harness import (
    MISSING,
    Result,
    Run,
    at_least,
    main,
    make_parser,
    markdown_table,
    printed,
)
from benchmarks.support.interview_scenes import Scene, acted_scene, make_scene, real_scenes
from streamsam import mask_file
from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines import registry
from streamsam.errors import StreamSamError
from streamsam.files.api import check_file
from streamsam.files.interview.timeline import kept_steps, speaking, to_confirm
from streamsam.media.decode import read_mono
from streamsam.media.opus import through_opus
from streamsam.settings import Settings
from streamsam.speech.diarisation.diarise import diarise
from streamsam.speech.diarisation.listening import listen
from streamsam.speech.turns import Turn, trusted

Reader = list[Clip]

CONDITIONS = ("third voice", "interjections", "overlap")
PAIRS, SCENE_S = 3, 40  # for each condition; a third each of two women, two men, and one of each
CHECKED_READERS = 5  # of each gender
CHECKED_S = 10
MASKINGS = {
    "subtle": {"preset": "subtle"},
    "strong, hiding identity": {"preset": "strong", "hide": "identity"},
    "revoice": {"preset": "revoice"},
}


def find_readers(clips: Sequence[Clip], split: str, corpus: str) -> dict[str, list[Reader]]:
    """By gender. Never of Common Voice, whose terms forbid recognising its speakers."""
    readers: dict[str, dict[str, Reader]] = {"female": defaultdict(list), "male": defaultdict(list)}
    for clip in clips:
        if clip.corpus == corpus and clip.split in (split, None) and clip.labels.get("gender") in readers:
            readers[clip.labels["gender"]][str(clip.speaker)].append(clip)
    return {gender: list(by_speaker.values()) for gender, by_speaker in readers.items()}


def pairs(readers: dict[str, list[Reader]], seed: int) -> Iterator[tuple[Reader, Reader]]:
    """Without end. Every reader comes up before any comes twice."""
    rng = np.random.default_rng(seed)
    women, men = (cycle([own[n] for n in rng.permutation(len(own))]) for own in readers.values())
    for first, second in cycle([(women, women), (men, men), (women, men)]):
        yield next(first), next(second)


def score_scene(scene: Scene, people: int) -> Result:
    """Counts of 10 ms steps, if each person who is found is kept in turn, on trust.

    They stand for whoever says most in their turns. Someone who is found twice is raw the second time.
    """
    heard, steps = listen([scene.sound]), scene.speech.shape[1]
    turns = diarise(heard, people)
    found = {turn.person: speaking(turns, [turn.person], steps) for turn in turns}
    score, taken = dict.fromkeys(("raw", "raw_heard_early", "kept"), 0), set()
    for person in sorted(found, key=lambda person: -found[person].sum()):
        truly, masked = int((scene.speech & found[person]).sum(axis=1).argmax()), set(found) - {person}
        is_wrong = (scene.speech if truly in taken else np.delete(scene.speech, truly, axis=0)).any(axis=0)
        kept, asked = kept_steps(trusted(turns), masked, steps), to_confirm(turns, masked)
        early = speaking(asked[: (len(asked) + 1) // 2], [person], steps)
        score["raw"] += (kept & is_wrong).sum()
        score["raw_heard_early"] += (kept & is_wrong & early).sum()
        score["kept"] += (kept & scene.speech[truly] & ~is_wrong).sum()
        taken.add(truly)
    return score | {
        "conversations": 1,
        "speech": scene.speech.any(axis=0).sum(),
        "alone": (scene.speech.sum(axis=0) == 1).sum(),
        "with_raw": score["raw"] > 20,
        "counted": len({turn.person for turn in diarise(heard, None)}) == len(scene.speech),
    }


def measure_turns(run: Run, readers: dict[str, list[Reader]]) -> list[Result]:
    count, seconds = (1, 8) if run.quick else (PAIRS, SCENE_S)
    scores: dict[str, list[Result]] = defaultdict(list)

    def score(condition: str, name: object, scene: Scene, people: int = 2) -> None:
        work = partial(score_scene, scene, people)
        scores[condition].append(run.step(f"{run.args.split} {condition} {name}", work))

    for name, scene in real_scenes(run.args.meetings) if run.args.meetings else ():
        score("real meetings", name, scene, len(scene.speech))
    for gender, actors in find_readers(run.clips, run.args.split, "crema_d").items():
        for number, pair in enumerate(islice(zip(actors[::2], actors[1::2], strict=False), count)):
            score("one studio, anger", f"{gender} {number}", acted_scene(*pair))
    drawn = pairs(readers, run.seed)
    for condition in CONDITIONS[-1 if run.quick else 0 :]:
        for number in range(count):
            cast = [*next(drawn), *([next(drawn)[1]] if condition == "third voice" else [])]
            score(condition, number, make_scene(cast, condition, seconds, run.seed + number))
    return [
        {"condition": condition, **{name: sum(each[name] for each in own) for name in own[0]}}
        for condition, own in scores.items()
    ]


def speech(reader: Reader, seconds: int) -> tuple[Samples, Samples]:
    """Two stretches with different words, from the two ends of the reader's clips."""
    ends = reader if len(reader) <= 8 else reader[:4] + reader[-4:]
    sound = np.concatenate([read_mono(clip.path) for clip in ends])
    length = min(seconds * SPEECH_RATE, len(sound) // 2)
    return sound[:length], sound[-length:]


def is_flagged(folder: Path, original: Samples, result: Samples | Result) -> Result:
    """What `check` says of `result`, which is a sound, or the options to mask `original` with."""
    before, after, length = folder / "original.wav", folder / "result.wav", len(original)
    soundfile.write(before, original, SPEECH_RATE)
    if isinstance(result, dict):
        mask_file(before, after, overwrite=True, **result)
    else:
        soundfile.write(after, np.resize(result, length), SPEECH_RATE)
    report = check_file(before, after, turns=[Turn(0, length / SPEECH_RATE, 1)])
    (person,) = report.people
    return {
        "flagged": not report.passed,
        "stray": bool(report.stray),
        "rank": person.rank,
        "similarity": person.similarity,
        "raw": person.raw_seconds,
    }


def measure_check(run: Run, readers: dict[str, list[Reader]], folder: Path) -> list[Result]:
    groups = [own[: 2 if run.quick else CHECKED_READERS] for own in readers.values()][
        : 1 if run.quick else None
    ]
    voices = [[speech(reader, 4 if run.quick else CHECKED_S) for reader in own] for own in groups]
    # Each reader, their other words, and the next reader of the same gender.
    trials = [(*both, own[n - 1][1]) for own in voices for n, both in enumerate(own)]

    def opus(sound: Samples) -> Samples:
        return through_opus(sound, SPEECH_RATE, 16_000)

    def spliced(raw: Samples, other: Samples) -> Samples:
        """The loudest half second of `raw`, in another place, among the sound of someone else."""
        length = SPEECH_RATE // 2
        loudest = raw[: len(raw) // length * length].reshape(-1, length).var(axis=1).argmax() * length
        return opus(np.insert(other, len(other) // 3, raw[loudest : loudest + length]))

    makers = {
        "the recording itself, through Opus": lambda n, raw, same, other: opus(raw),
        "0.5 s of it, moved, through Opus": lambda n, raw, same, other: spliced(raw, other),
        "the same speaker, other words": lambda n, raw, same, other: same,
        "another speaker of that gender": lambda n, raw, same, other: other,
    }
    for name, options in list(MASKINGS.items())[-1 if run.quick else 0 :]:
        makers[name] = partial(lambda options, n, *_: options | {"seed": run.seed + n}, options)

    def outcomes(name: str) -> list[Result]:
        return [is_flagged(folder, trial[0], makers[name](n, *trial)) for n, trial in enumerate(trials)]

    return [
        {
            "result": name,
            "trials": run.step(f"{run.args.split} check {name}", partial(outcomes, name), *_weights(name)),
        }
        for name in makers
    ]


def _weights(name: str) -> list[str]:
    settings = [Settings().changed(**MASKINGS[name])] if name in MASKINGS else []
    return [registry.get(each.preset).digest(each) for each in settings]


def time_interview(folder: Path, pair: tuple[Reader, Reader], seconds: int, seed: int) -> Result:
    """Both people are masked, which is the most work. The conversation repeats after a few minutes."""
    scene = make_scene(pair, "interjections", min(seconds, 240), seed).sound
    with soundfile.SoundFile(source := folder / "interview.flac", "w", SPEECH_RATE, 1) as file:
        for start in range(0, seconds * SPEECH_RATE, len(scene)):
            file.write(scene[: seconds * SPEECH_RATE - start])
    watch, wall_s, cpu_s = MemoryWatch(), time.perf_counter(), time.process_time()
    mask_file(source, folder / "masked.flac", people=2, progress=watch, seed=seed, preset="revoice")
    spent = {"wall_seconds": time.perf_counter() - wall_s, "cpu_seconds": time.process_time() - cpu_s}
    return {"seconds": seconds, **spent, **watch.figures()}


def measure(run: Run) -> Result:
    readers = find_readers(run.clips, run.args.split, "librispeech")
    if min(map(len, readers.values())) < 2:
        raise StreamSamError(f"this needs two women and two men of LibriSpeech in the {run.args.split} split")
    with tempfile.TemporaryDirectory(dir=run.out) as name:
        result = {"turns": measure_turns(run, readers), "check": measure_check(run, readers, Path(name))}
        timed = []
        if seconds := 6 if run.quick else 60 * run.args.minutes:
            work = partial(time_interview, Path(name), next(pairs(readers, run.seed)), seconds, run.seed)
            timed.append(run.step("speed", work, seconds, *_weights("revoice")))
    return {"split": run.args.split, **result, "speed": timed}


def tables(result: Result) -> dict[str, str]:
    turns = [
        (
            row["condition"],
            f"{100 * row['raw'] / row['speech']:.1f}",
            f"{row['with_raw']} of {row['conversations']}",
            f"{100 * row['raw_heard_early'] / row['raw']:.0f}" if row["raw"] else MISSING,
            f"{100 * row['kept'] / row['alone']:.0f}",
            f"{row['counted']} of {row['conversations']}",
        )
        for row in result["turns"]
    ]
    checks = [
        (
            row["result"],
            *(
                f"{sum(t[key] for t in row['trials'])} of {len(row['trials'])}"
                for key in ("flagged", "stray")
            ),
        )
        for row in result["check"]
    ]
    speed = [
        (
            f"{row['seconds'] / 60:g}",
            f"{row['cpu_seconds'] / row['seconds']:.2f}",
            f"{row['peak_mb']:.0f}",
        )
        for row in result["speed"]
    ]
    about_turns = (
        "wrongly raw, % of speech",
        "conversations with over 0.2 s of that",
        "of it in the more doubtful half, %",
        "rightly kept, %",
    )
    about_speed = ("minutes", "CPU seconds a second", "MB at most")
    return {
        "Interviews: turns": markdown_table(("conversations", *about_turns, "`auto` counts right"), turns),
        "Interviews: check": markdown_table(
            ("given as the masked recording", "fail the check", "raw sound found"), checks
        ),
    } | ({"Interviews: speed": markdown_table(about_speed, speed)} if speed else {})


def run_benchmark(argv: list[str] | None = None) -> int:
    parser = make_parser("Measure turn finding, `check`, and the speed of a long interview.")
    parser.add_argument("--meetings", type=Path, help="a folder of WAV files, with their true turns in RTTM")
    parser.add_argument("--split", default="test", help="whose readers to use (default: test)")
    parser.add_argument("--minutes", type=at_least(0), default=60, help="of the timed interview; 0 for none")
    return main("interviews", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(run_benchmark())
