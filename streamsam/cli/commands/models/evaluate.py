"""`streamsam evaluate`: measures what settings, or another tool's output, hide from independent judges."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamsam.cli.options import Commands, add_masking_options, masking_options
from streamsam.engines.preset import IDENTITY
from streamsam.errors import SettingsError, StreamSamError, require_extra
from streamsam.evaluation.options import CAPS, SPLITS, WHISPER_SIZES, Options
from streamsam.settings import Settings

if TYPE_CHECKING:
    from streamsam.corpora.clip import Clip
    from streamsam.evaluation.material.challenge import DataSet
    from streamsam.evaluation.material.treatments import Treatment
    from streamsam.evaluation.material.trial_list import TrialList


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "evaluate",
        help="measure what masking hides, and what it costs, on a labelled corpus",
        description="Masks a labelled corpus, lets independent classifiers (the judges) listen to it, "
        "and reports what they still learn and how many words were lost. "
        "Here --seed chooses the sample and each clip's own voice (default: 0).",
    )
    add = parser.add_argument
    add(
        "corpus",
        metavar="CORPUS",
        help="a CSV manifest, Common Voice, LibriSpeech, Kaldi or VoicePrivacy data",
    )
    add("--masked", metavar="DIR", help="score the clips that another tool wrote here, under the same names")
    add("--other-class", metavar="A,B", help="each speaker asks to be taken for the other gender or age")
    add(
        "--out",
        metavar="DIR",
        default="streamsam-evaluation",
        help="where the report goes (default: %(default)s)",
    )
    add = parser.add_argument_group("what to measure").add_argument
    add(
        "--measures",
        metavar="A,B",
        help="any of attributes, identity, profiler, wer and quality (default: all)",
    )
    add("--views", metavar="A,B", help="the situations: any of clips (default), start, call, turns and hard")
    add("--channels", metavar="A,B", help="what the sound passes: any of plain (default), opus and denoiser")
    add("--judges", metavar="A,B", help="development, final, all (default), or judges by name")
    add("--verifier", metavar="FILE", help="add a speaker verifier of your own, as an ONNX file")
    add(
        "--attacker",
        metavar="DIR",
        help="add an attacker who trains speaker networks on masked speech, which takes about an hour; "
        "DIR keeps its checkpoints, and spectrograms from which the training speech could be rebuilt",
    )
    add(
        "--split", choices=SPLITS, help="test (default) is for reports; valid or tuning for choosing settings"
    )
    add("--whisper", choices=WHISPER_SIZES, help="the recogniser for the word error rate (default: small)")
    add("--language", metavar="CODE", help="the clips' language, for the word error rate (default: en)")
    add("--cap", action="append", metavar="NAME=N", help=f"set a sample size: {', '.join(CAPS)}")
    add = parser.add_argument_group("the VoicePrivacy Challenge's protocol").add_argument
    add("--enrolls", metavar="FILE", help="the utterances to enrol (default: CORPUS/enrolls)")
    add(
        "--trials",
        action="append",
        metavar="FILE",
        help="the trials to score (default: CORPUS/trials, if any)",
    )
    add("--fit-on", metavar="CORPUS", help="a corpus of other speakers for the judges to learn from")
    add = parser.add_argument_group("running").add_argument
    add("--jobs", type=int, metavar="N", help="how many processes work, on one thread each (default: 1)")
    add("--judge-device", choices=("cpu", "cuda"), help="where the neural judges run (default: cpu)")
    add(
        "--download",
        action="store_true",
        help="fetch the judges' models from huggingface.co if they are missing",
    )
    add_masking_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    require_extra("evaluate", "jinja2", "joblib", "matplotlib", "scipy", "sklearn")
    from streamsam.corpora.corpus import read_corpus
    from streamsam.drafts import write_whole
    from streamsam.evaluation.api import evaluate
    from streamsam.evaluation.material.challenge import find_data_set
    from streamsam.evaluation.measures.listed_trials import scores_as_text
    from streamsam.evaluation.report.page import as_html
    from streamsam.evaluation.report.tables import as_text

    options, treatment, out = _options(args), _treatment(args), Path(args.out)
    treatment.traits(options.views)
    data_set = None if args.enrolls or args.trials else find_data_set(Path(args.corpus))
    corpus = data_set.clips() if data_set else read_corpus(args.corpus)
    trials = _trial_list(args, corpus, data_set)
    if args.fit_on is not None:
        scored = [clip if clip.split else replace(clip, split=options.scored_split) for clip in corpus]
        corpus = scored + [replace(clip, split="train") for clip in read_corpus(args.fit_on)]
    try:
        out.mkdir(parents=True, exist_ok=True)  # before the long part
    except OSError as error:
        raise StreamSamError(f"cannot make the folder {out}: {error.strerror}") from error
    result = evaluate(corpus, treatment, options, trials)
    texts = {"report.html": as_html(result)}
    if result.get("trial_scores"):
        texts["trial-scores.txt"] = scores_as_text(result)
        del result["trial_scores"], result["trial_list"]
    texts["result.json"] = json.dumps(result, indent=1) + "\n"
    for name, text in texts.items():
        write_whole(out / name, text.encode(errors="replace"))
    print(as_text(result))
    print(f"Wrote {' and '.join(str(out / name) for name in texts)}", file=sys.stderr)


def _trial_list(
    args: argparse.Namespace, corpus: "list[Clip]", data_set: "DataSet | None"
) -> "TrialList | None":
    from streamsam.evaluation.material.trial_list import ENROLLS, TRIALS, read_trial_list

    folder = Path(args.corpus) if Path(args.corpus).is_dir() else Path(args.corpus).parent
    if not (data_set or args.trials or args.enrolls or (folder / TRIALS).is_file()):
        return None
    if args.split not in (None, "test"):
        raise SettingsError("a list of trials says which speakers are scored, so leave --split out")
    if data_set:
        return read_trial_list(data_set.enrolls, [x / TRIALS for x in data_set.trials], corpus)
    trials = list(map(Path, args.trials or [folder / TRIALS]))
    return read_trial_list(Path(args.enrolls or folder / ENROLLS), trials, corpus)


def _options(args: argparse.Namespace) -> Options:
    names = ["measures", "views", "channels", "judges", "split", "whisper", "language", "seed", "jobs"]
    names += ["judge_device", "verifier", "attacker", "download"]
    given: dict[str, Any] = {name: value for name in names if (value := getattr(args, name)) is not None}
    for pair in ",".join(args.cap).split(",") if args.cap else []:
        name, _, number = (part.strip() for part in pair.partition("="))
        if name not in CAPS:
            raise SettingsError(f"--cap takes NAME=N with one of {', '.join(CAPS)}, not {pair!r}")
        try:
            given[name] = int(number) if number.isdecimal() else float(number)
        except ValueError:
            raise SettingsError(f"--cap {name} takes a number, not {number!r}") from None
    return Options(**given, progress=True)


def _treatment(args: argparse.Namespace) -> "Treatment":
    from streamsam.evaluation.material.challenge import find_data_set
    from streamsam.evaluation.material.treatments import Folder, Masking

    masking = masking_options(args)
    masking.pop("seed", None)
    if args.masked is not None:
        if args.other_class is not None or masking.keys() - {"hide"}:
            raise SettingsError(
                "--masked scores finished files, so of the masking flags it takes only --hide"
            )
        folders = [Path(args.masked)]
        if masked := find_data_set(folders[0]):
            folders = masked.folders
            if args.fit_on is not None and masked.suffix:  # without one, that would be the clean speech
                folders.append(Path(f"{Path(args.fit_on)}{masked.suffix}"))
        first = args.masked if masked is None else folders[0]
        return Folder(first, Settings(**masking).hide, also=tuple(folders[1:]))
    other = () if args.other_class is None else tuple(map(str.strip, args.other_class.lower().split(",")))
    settings = Settings().chosen(**masking)
    if other and "hide" not in masking and IDENTITY not in settings.hide:
        settings = settings.changed(hide=other)
    return Masking(settings, other)
