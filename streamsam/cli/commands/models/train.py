"""`streamsam train`: a profiler from a labelled corpus, or with `train revoice`, that preset's weights."""

import argparse
from pathlib import Path
from typing import Any

from streamsam.cli.options import Commands
from streamsam.engines.options import DEVICES
from streamsam.errors import SettingsError, require_extra

REVOICE = "revoice"
TRAIN_MODULES = ("torch", "torchaudio", "onnx", "onnxscript", "safetensors", "huggingface_hub", "joblib")
LEAST = {
    "batch": 4,
    "filter_steps": 0,
    "tune_steps": 0,
    "label_steps": 0,
    "seed": 0,
}  # every other number must be 1 or more

# The flags of each kind of training, with their defaults.
SHARED = {"seed": 0, "device": "auto"}
PROFILER = SHARED | {"batch": 32, "heads": "", "epochs": 20, "filter_steps": 0, "teacher": (), "jobs": 1}
VOICE = SHARED | {
    "batch": 12, "voice": "en_US-ljspeech-medium", "start": None, "backgrounds": None, "clips": 6_000,
    "pairs": 500, "teacher_steps": 2_000, "copies": 2, "steps": 10_000,
    "network": None, "own_labels": False, "rooms": None, "tune_steps": 2_000, "label_steps": 5_000,
}  # fmt: skip


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="train a profiler on a labelled corpus, or revoice on any speech",
        usage=f"%(prog)s [{REVOICE}] CORPUS --out DIR [options]",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("words", nargs="+", metavar="CORPUS", help="a CSV manifest, Common Voice or LibriSpeech")
    add(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="the model's folder; a stopped run goes on there",
    )
    batches = f"{PROFILER['batch']}, or {VOICE['batch']} for {REVOICE}"
    add("--batch", type=int, metavar="N", help=f"crops of speech in each step (default: {batches})")
    add("--seed", type=int, metavar="N")
    add("--device", choices=DEVICES)

    add = parser.add_argument_group("for a profiler").add_argument
    add("--heads", metavar="A,B", help="the labels to learn (default: all)")
    add("--epochs", type=int, metavar="N", help=f"passes over the clips (default: {PROFILER['epochs']})")
    add("--filter-steps", type=int, metavar="N", help="also train the strong preset's filter")
    add("--teacher", action="append", metavar="NAME|DIR", help="to learn from: whisper-tiny, whisper-base")
    add("--jobs", type=int, metavar="N", help="processes that read the clips (default: 1)")

    add = parser.add_argument_group(
        f"for {REVOICE}, which downloads 0.7 GB of pretrained models"
    ).add_argument
    add("--voice", metavar="NAME|FILE", help=f"the Piper voice to speak in (default: {VOICE['voice']})")
    add("--start", type=Path, metavar="DIR", help="keep this model's voice, and train its networks further")
    add("--network", choices=("mimi", "compact"), help="the one that streams (default: --start's, or mimi)")
    add("--own-labels", action="store_true", help="quicker: label by --start's head, and not by its teacher")
    add("--rooms", type=Path, metavar="DIR", help="impulse responses, for the compact network")
    add("--backgrounds", type=Path, metavar="DIR", help="recordings without speech, such as music, to ignore")
    for name, text in {
        "clips": "the most clips to train on",
        "pairs": "transcribed clips that the teacher learns from",
        "teacher_steps": "training steps of a new teacher",
        "tune_steps": "steps in which the listeners tune the teacher",
        "copies": "versions of each clip, each in other surroundings",
        "label_steps": "steps in which the network learns the labels alone",
        "steps": "steps in which it learns from the listeners too",
    }.items():
        add(_flag(name), type=int, metavar="N", help=f"{text} (default: {VOICE[name]})")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    *kind, corpus = args.words  # a corpus that is itself called revoice stands alone
    if kind not in ([], [REVOICE]):
        raise SettingsError(f"name one corpus, as in `train CORPUS` or `train {REVOICE} CORPUS`")
    if not kind and corpus == REVOICE and not Path(corpus).exists():
        raise SettingsError(f"name a corpus, as in `train {REVOICE} CORPUS --out DIR`")
    defaults = VOICE if kind else PROFILER
    given = {name: value for name, value in vars(args).items() if name in PROFILER | VOICE}
    for name, value in given.items():
        if name not in defaults:
            raise SettingsError(f"{_flag(name)} is only for training {'a profiler' if kind else REVOICE}")
        if isinstance(value, int) and value < LEAST.get(name, 1):
            raise SettingsError(f"{_flag(name)} must be {LEAST.get(name, 1)} or more")
    if "start" in given and (unused := given.keys() & {"voice", "pairs", "teacher_steps"}):
        raise SettingsError(
            f"{_flag(min(unused))} is for a new teacher, and --start keeps the one that it has"
        )
    if "own_labels" in given and "tune_steps" in given:
        raise SettingsError("--tune-steps is for the teacher, which --own-labels does not use")
    if given.get("network") == "compact" and "copies" in given:
        raise SettingsError("--copies is only for --network mimi; the compact one spoils each crop anew")
    (_train_revoice if kind else _train_profiler)(Path(corpus), args.out, defaults | given)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _train_profiler(corpus: Path, out: Path, options: dict[str, Any]) -> None:
    require_extra("train", *TRAIN_MODULES)
    from streamsam.training.model_folder import Recipe, train
    from streamsam.training.profiler.scores import balanced_accuracies
    from streamsam.training.whisper import teacher_file

    heads = tuple(name.strip().lower() for name in options.pop("heads").split(",") if name.strip())
    teachers = tuple(map(teacher_file, options.pop("teacher")))
    valid = train(corpus, out, Recipe(heads=heads, teachers=teachers, **options))
    for head, (accuracy, classes, clips) in balanced_accuracies(out, valid).items():
        print(f"{head}: {accuracy:.0%} balanced accuracy on {clips} held-out clips of {classes} classes")
    print(f"Use it with --model {out}")


def _train_revoice(corpus: Path, out: Path, options: dict[str, Any]) -> None:
    require_extra("train", *TRAIN_MODULES, "scipy", "soxr", "transformers")
    if options["start"] is None:
        require_extra("train-voice", "piper", "pyworld")
    from streamsam.training.revoice.recipe import Recipe, Training

    if losses := Training(corpus, out, Recipe(**options)).run():
        print("Losses on held-out clips:", ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items()))
    print(f"Use it with --model {out}. Its protection is unknown until you run `evaluate`.")
