"""From a corpus to a model folder with revoice's weights: a teacher, its labels, and a student.

For each hour of speech, the teacher's tape takes 0.6 GB of disk, and each of Mimi's copies 0.8 GB. On one
core, hearing a second takes the teacher about 0.3 s and Mimi 0.14 s, and the listeners take 0.4 s a crop.
"""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from streamsam.corpora.clip import Clip
from streamsam.drafts import explaining_write_errors, write_whole
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines.revoice import weights
from streamsam.engines.revoice.features import ENVELOPE, SAMPLE_RATE_HZ
from streamsam.errors import SettingsError, StreamSamError
from streamsam.runtime.download import hub_folder, piper_voice
from streamsam.runtime.model import BUNDLED
from streamsam.training.precision import choose_device
from streamsam.training.revoice import migration
from streamsam.training.revoice.content import CROP_STEPS, Content
from streamsam.training.revoice.data import calls, labels, material
from streamsam.training.revoice.data.material import Split
from streamsam.training.revoice.data.tape import Tape, make_reels
from streamsam.training.revoice.folder import Networks, read_networks, write_model
from streamsam.training.revoice.lessons import Lessons, fit_content
from streamsam.training.revoice.losses import Listeners
from streamsam.training.revoice.networks.compact import Compact
from streamsam.training.revoice.networks.teacher_and_head import ENCODED, PAIRED, Head, Teacher
from streamsam.training.revoice.networks.teacher_input import OfflineEncoders
from streamsam.training.revoice.stage import Lesson, Stage, Trainer
from streamsam.training.revoice.train_teacher import train_teacher
from streamsam.training.revoice.work import Arrays, clip_name, make_missing, read_arrays, read_sound
from streamsam.training.whisper import WhisperEncoder

WAV2VEC, WHISPER = "facebook/wav2vec2-base-960h", "openai/whisper-base"
STUDENTS: dict[str, type[Head | Compact]] = {"mimi": Head, "compact": Compact}
TEACHER_SHARES = {"words": 1.5, "voice": 0.3, "speaker": 0.7}
# A larger share for the speaker raises the other losses for no clear gain: a short run's spy learns little.
STUDENT_SHARES = {"words": 3.0, "voice": 0.3, "speaker": 1.0}
NEW_RATES, TUNING_RATE = (3e-3, 1.5e-3), 6e-4  # for a new student's two stages, and for any trained network
STANDARDISING_CLIPS = 40


@dataclass(frozen=True, kw_only=True)
class Recipe:
    network: str | None  # one of STUDENTS; by default that of `start`, or else "mimi"
    voice: str  # a Piper voice's name, or its file
    start: Path | None  # a model folder whose networks are trained further
    own_labels: bool  # those of the start's head, and not the teacher's
    backgrounds: Path | None  # a folder of recordings without speech
    rooms: Path | None  # a folder of impulse responses
    clips: int
    pairs: int
    copies: int
    teacher_steps: int
    tune_steps: int
    label_steps: int
    steps: int
    batch: int
    seed: int
    device: str


def pretrained(repository: str) -> Path:
    """The weights of a pinned model, downloaded if need be."""
    return hub_folder(repository, ["config.json", "model.safetensors"]) / "model.safetensors"


class Training:
    """Each step keeps what it makes in `out`, and skips what is there already."""

    def __init__(self, corpus: Path, out: Path, recipe: Recipe) -> None:
        self._out, self._recipe, self._device = out, recipe, choose_device(recipe.device)
        self._work = out / "checkpoints" / weights.FOLDER
        self._stages = self._work / "stages"
        self._train, self._valid = material.choose_clips(corpus, recipe.clips, recipe.seed)
        if recipe.start is None and not any(clip.text for clip in self._train):
            raise StreamSamError(f"{corpus} has no transcripts, which a new teacher needs; or use --start")
        torch.manual_seed(recipe.seed)
        self._start = read_networks(recipe.start / weights.FOLDER) if recipe.start else None
        self._student = self._start and self._start.student
        self._kind = STUDENTS[recipe.network] if recipe.network else type(self._student or Head())
        if recipe.own_labels and not (self._kind is Head and isinstance(self._student, Head)):
            raise SettingsError("--own-labels is for training the head of --start further")
        if recipe.rooms and self._kind is not Compact:
            raise SettingsError("--rooms is only for --network compact")
        self._backgrounds = material.read_recordings(recipe.backgrounds, SAMPLE_RATE_HZ)
        self._rooms = material.read_recordings(recipe.rooms, SPEECH_RATE)
        self._name = self._claim_folder()
        # Work is filed under all that decides it, so a run with other steps reuses just what still holds.
        self._labels_name = "own" if recipe.own_labels else f"teacher-{recipe.tune_steps}-{recipe.batch}"
        self._student_name = f"{self._kind.__name__.lower()}-{self._labels_name}-{recipe.copies}"

    def run(self) -> dict[str, float]:
        """Returns the student's losses on the valid split, if the corpus has one."""
        recipe = self._recipe
        start = self._start or self._new_teacher()
        self._teacher, self._stock_voice = start.teacher.to(self._device), start.stock_voice
        self._whisper = WhisperEncoder(pretrained(WHISPER), self._device)
        train = material.usable(self._work / "train", self._train, self._whisper)
        valid = material.usable(self._work / "valid", self._valid, self._whisper)
        if train is None:
            raise StreamSamError("no training clip holds enough sound")
        if not recipe.own_labels:
            self._tune_teacher(train)

        tape = self._students_tape(train)
        content = self._content(self._student_name, tape)
        student, is_new = self._first_student(tape)
        trainer, lesson = self._trainer(student, content), self._lesson(student, train, tape, content)
        rates = NEW_RATES if is_new else (TUNING_RATE, TUNING_RATE)
        stage = Stage(steps=recipe.steps, batch=recipe.batch, rate=rates[1], muon=self._kind is Compact)
        stages = {
            "labels": replace(stage, steps=recipe.label_steps, rate=rates[0], last_rate_share=0.5),
            "listeners": replace(stage, shares=STUDENT_SHARES),
        }
        name = f"{self._student_name}-{recipe.batch}"
        for number, (part, stage) in enumerate(stages.items(), 1):
            name += f"-{part}-{stage.steps}"
            trainer.train(stage, lesson, self._stages / f"{name}.pt", recipe.seed + number * 10**7)
        scores = {}
        if valid:
            lesson = self._lesson(student, valid, self._students_tape(valid), content)
            scores = trainer.score(lesson, recipe.batch)
        write_model(self._out, self._teacher, student, self._stock_voice)
        return scores

    @cached_property
    def _hear(self) -> OfflineEncoders:
        return OfflineEncoders(pretrained(WAV2VEC).parent, pretrained(WHISPER), self._device)

    def _claim_folder(self) -> str:
        """Refuse a folder that holds other work. Returns a digest of what decides the tapes."""
        recipe, note = self._recipe, self._work / "recipe.txt"
        inputs = [(clip.name, clip.text, sorted(clip.labels.items())) for clip in self._train + self._valid]
        teacher = (
            (recipe.start / weights.FOLDER / Teacher.FILE).resolve()
            if recipe.start
            else (recipe.voice, recipe.pairs, recipe.teacher_steps)
        )
        name = hashlib.sha256(
            repr((inputs, teacher, recipe.seed, len(self._backgrounds))).encode()
        ).hexdigest()
        if self._out.resolve() == BUNDLED.resolve() or (
            (self._out / weights.FOLDER).exists() and not note.exists()
        ):
            raise StreamSamError(f"{self._out} already holds revoice's weights; choose another --out folder")
        if note.exists() and note.read_text() != name:
            raise StreamSamError(f"{self._work} is from other data or options; choose another --out folder")
        with explaining_write_errors(self._work):
            self._work.mkdir(parents=True, exist_ok=True)
        write_whole(note, name.encode())
        return name

    def _new_teacher(self) -> Networks:
        from streamsam.engines.respeak.stock_voice import load_voice
        from streamsam.training.revoice.data.pairs import make_pair

        recipe = self._recipe
        voice = load_voice(
            Path(recipe.voice) if recipe.voice.endswith(".onnx") else piper_voice(recipe.voice)
        )

        def pair(clip: Clip) -> Arrays:
            return {} if material.speech(clip) is None else make_pair(clip, voice, self._hear)

        clips = [clip for clip in self._train if clip.text][: recipe.pairs]
        files = make_missing(self._work / "pairs", {clip_name(clip): partial(pair, clip) for clip in clips})
        pairs, checkpoint = [pair for pair in map(read_arrays, files) if pair], self._stages / "teacher.pt"
        torch.manual_seed(recipe.seed)
        teacher, stock_voice = train_teacher(
            pairs, checkpoint, steps=recipe.teacher_steps, device=self._device, recipe=self._name
        )
        return Networks(teacher, None, stock_voice)

    def _tune_teacher(self, train: Split) -> None:
        """By the listeners, against its own labels, so that it learns sounds that its pairs lacked."""
        recipe, teacher = self._recipe, self._teacher
        self._widen_teacher(train)
        if not recipe.tune_steps:
            return
        tape = self._clean_tape(train, "first")
        content = self._content("teacher", tape)
        lesson = partial(Lessons(teacher, self._whisper, content, train.voiceprints).for_teacher, tape)
        stage = Stage(steps=recipe.tune_steps, batch=recipe.batch, rate=TUNING_RATE, shares=TEACHER_SHARES)
        checkpoint = self._stages / f"{self._labels_name}.pt"
        self._trainer(teacher, content).train(stage, lesson, checkpoint, recipe.seed)

    def _widen_teacher(self, train: Split) -> None:
        """The inputs that it has no weights for yet get their scale from the corpus."""
        if not self._teacher.first.weight[:, PAIRED:].any():
            sounds = (read_sound(clip.path, SPEECH_RATE) for clip in train.clips[:STANDARDISING_CLIPS])
            self._teacher.standardise_like(torch.cat([self._hear(x) for x in sounds]), slice(PAIRED, None))

    def _clean_tape(self, split: Split, labels_name: str) -> Tape:
        folder, label = split.folder, partial(labels.teachers_labels, self._teacher)
        hear = lambda sound: self._hear(sound)  # noqa: E731  (the encoders load only if a reel is new)
        tape = labels.clean_tape(folder / "clean", split.clips, hear, self._teacher, self._device)
        return tape.with_track(folder / f"clean-{labels_name}", label)

    def _students_tape(self, split: Split) -> Tape:
        recipe = self._recipe
        if self._kind is Compact:
            return self._clean_tape(split, self._labels_name)
        label: Callable = partial(calls.own_labels, self._teacher)
        if not recipe.own_labels:
            label = partial(calls.copied_labels, self._teacher, self._clean_tape(split, self._labels_name))
        start = recipe.start if isinstance(self._student, Head) else None  # its step then has Mimi's encoder
        folder = start / weights.FOLDER if start else weights.BUNDLED_WEIGHTS
        maker = calls.CallMaker(weights.step_file(folder), self._backgrounds, recipe.seed)
        copies = recipe.copies if split.clips[0].split == "train" else 1
        tape = maker.tape(split.folder / "calls", split.clips, copies, self._device)
        return tape.with_track(split.folder / f"calls-{self._labels_name}", label)

    def _content(self, name: str, tape: Tape) -> Content:
        torch.manual_seed(self._recipe.seed)
        makers = {name: lambda: asdict(fit_content(self._whisper, self._teacher, tape))}
        return Content(**load_file(make_reels(self._work / "content", makers)[0], self._device))

    def _trainer(self, network: Teacher | Head | Compact, content: Content) -> Trainer:
        torch.manual_seed(self._recipe.seed)
        teacher, envelopes = self._teacher, self._stock_voice
        voice: Tensor | None = None
        if envelopes is not None:
            mean, deviation = teacher.feature_mean[ENVELOPE], teacher.feature_std[ENVELOPE]
            voice = (envelopes.to(self._device) - mean) / deviation
        return Trainer(network, Listeners(self._whisper, voice).to(self._device), content)

    def _first_student(self, tape: Tape) -> tuple[Head | Compact, bool]:
        """The student as its stages find it, and whether it is untrained."""
        torch.manual_seed(self._recipe.seed)
        student = self._kind().to(self._device)
        if self._kind is Head and (stopped := migration.stopped_head(self._work)):
            student.load_state_dict(migration.upgraded(stopped, student.state_dict()))
            return student, False
        if isinstance(self._student, self._kind):
            return self._student.to(self._device), False
        student.feature_mean[:] = self._teacher.feature_mean
        student.feature_std[:] = self._teacher.feature_std
        if isinstance(student, Head):
            student.standardise_like(tape.crops(200, CROP_STEPS, "encoded")[0].reshape(-1, ENCODED))
        return student, True

    def _lesson(self, student: Head | Compact, split: Split, tape: Tape, content: Content) -> Lesson:
        lessons = Lessons(self._teacher, self._whisper, content, split.voiceprints)
        if isinstance(student, Head):
            tape = tape.with_track(split.folder / f"content-{self._student_name}", lessons.content_track)
            return partial(lessons.for_head, student, tape)
        torch.manual_seed(self._recipe.seed)
        spoiler = material.make_spoiler(self._backgrounds, self._rooms, self._recipe.seed, self._device)
        return partial(lessons.for_compact, student, spoiler, tape)
