"""Masks a folder into another, in a way that can stop at any moment and continue."""

import filecmp
import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamsam.drafts import explaining_write_errors, remove_drafts
from streamsam.engines import registry
from streamsam.errors import SettingsError, StreamSamError
from streamsam.files.batch import labels, naming, resume
from streamsam.files.batch.jobs import Job, Outcomes
from streamsam.files.batch.ledger import Ledger, digest, sole_writer
from streamsam.files.batch.run_manifest import FAILED, MASKED, PENDING, RunManifest
from streamsam.files.batch.tree import BY_FOLDER, find_speakers, recordings_besides, scan
from streamsam.files.engines import check_engine
from streamsam.files.progress import Progress, reporting
from streamsam.settings import Settings

GUESSABLE_BELOW = 2**64
NAMES_SHOWN = 5

Runner = Callable[[Iterable[Job], int], Outcomes]  # takes the jobs and their number

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FolderReport:
    """What became of each input, by its relative path. It goes to the caller alone, never to the output."""

    masked: tuple[str, ...]
    already_done: tuple[str, ...]  # by an earlier call
    failed: Mapping[str, str]  # path -> why
    skipped: tuple[str, ...]  # not audio
    not_masked: tuple[str, ...] = ()  # other recordings that lie in the output folder, by their path there


class FolderRun:
    def __init__(
        self,
        source: Path,
        output: Path,
        settings: Settings,
        *,
        speakers: str | os.PathLike[str] | None,
        rename: bool,
        form: str | None,
        keep_labels: Iterable[str],
        runner: Runner,
        overwrite: bool,
        progress: Progress,
    ) -> None:
        self._source, self._output = _check_folders(source, output)
        # A worker may start in another folder.
        self._settings = settings.changed(**registry.with_absolute_paths(settings.options()))
        self._rename, self._form = rename, form
        self._runner, self._overwrite, self._progress = runner, overwrite, progress
        self._engine = check_engine(settings)
        self._tree = scan(self._source, apart_from=self._output, speakers=speakers)
        if not self._tree.recordings:
            raise StreamSamError(f"{source} holds no audio files")
        self._speakers = find_speakers(self._source, self._tree, speakers)
        hidden = registry.get(settings.preset).hidden(settings)
        self._labels = labels.Labels(self._source, self._tree.clips, hidden, keep_labels)
        self._voice_by = "file" if speakers is None else BY_FOLDER if speakers == BY_FOLDER else "speaker"
        self._stamps = {name: self._stamp(name) for name in self._tree.recordings}
        if rename and settings.seed is not None and settings.seed < GUESSABLE_BELOW:
            log.warning("whoever guesses this short seed can test guesses at the old names; leave it out")

    def run(self) -> FolderReport:
        with sole_writer(self._output):
            earlier = RunManifest.load(self._output)
            ledger = Ledger.load(earlier.run) if earlier else None
            if earlier:
                obstacle = resume.why_not_continue(earlier, ledger, self._public(), self._private())
                if obstacle and not self._overwrite:
                    raise resume.refusal(self._output, obstacle)
                if ledger and not obstacle and not (self._overwrite and earlier.complete):
                    return self._continue(earlier, ledger)
            return self._begin(earlier, ledger)

    def _begin(self, earlier: RunManifest | None, old: Ledger | None) -> FolderReport:
        ledger = resume.new_ledger(self._private(), draw_key=self._settings.seed is None)
        outputs = self._output_names(ledger)
        if earlier:
            resume.refuse_leftovers(self._output, earlier.files.keys() - outputs.values())
        if not self._overwrite:
            resume.refuse_to_replace(self._output, outputs.values())
        with explaining_write_errors(self._output):
            self._output.mkdir(parents=True, exist_ok=True)
        ledger.save()
        if old:
            labels.remove_labels(self._output, old)
            old.delete()
        return self._work(RunManifest(ledger.run, self._public(), {}), ledger, outputs)

    def _continue(self, manifest: RunManifest, ledger: Ledger) -> FolderReport:
        if ledger.key is None and self._settings.seed is None:
            return self._confirm_finished(manifest, ledger)
        outputs = self._output_names(ledger)
        if self._rename:
            resume.refuse_leftovers(self._output, naming.moved(manifest.files, outputs.values()))
        if not self._overwrite:
            resume.refuse_to_replace(self._output, set(outputs.values()) - manifest.files.keys())
        manifest.files = {name: row for name, row in manifest.files.items() if (self._output / name).exists()}
        return self._work(manifest, ledger, outputs)

    def _confirm_finished(self, manifest: RunManifest, ledger: Ledger) -> FolderReport:
        all_there = all((self._output / name).exists() for name in manifest.files)
        if not (all_there and ledger.done() >= set(self._stamps.values())):
            raise resume.refusal(
                self._output, "a finished run whose key is gone, and files have changed since"
            )
        return FolderReport(
            (), tuple(self._stamps), {}, tuple(self._tree.skipped), self._not_masked(manifest)
        )

    def _not_masked(self, manifest: RunManifest) -> tuple[str, ...]:
        """Warn of recordings in the output that this run did not make: they would be published with it."""
        masked = {name for name, row in manifest.files.items() if row["outcome"] == MASKED}
        copies = {name for name in masked & self._stamps.keys() if self._is_raw_copy(name, name)}
        names = recordings_besides(self._output, masked - copies)
        if names:
            shown = ", ".join(names[:NAMES_SHOWN]) + (", ..." if names[NAMES_SHOWN:] else "")
            log.warning(
                "%s also holds recordings that this run did not mask, and that may be raw (%d: %s). "
                "Move them away before you publish the folder.",
                *(self._output, len(names), shown),
            )
        return tuple(names)

    def _is_raw_copy(self, name: str, output_name: str) -> bool:
        """Whether someone has copied the input over its output."""
        try:
            return filecmp.cmp(self._tree.recordings[name], self._output / output_name, shallow=False)
        except OSError:
            return False

    def _work(self, manifest: RunManifest, ledger: Ledger, outputs: dict[str, str]) -> FolderReport:
        stamps = ledger.done()
        done = {
            name
            for name, out in outputs.items()
            if self._stamps[name] in stamps
            and (self._output / out).exists()
            and not self._is_raw_copy(name, out)
        }
        # In the outputs' order, or the times of renamed files would give the inputs' order away.
        to_do = sorted(outputs.keys() - done, key=outputs.__getitem__)
        manifest.files |= {
            out: {"outcome": MASKED if name in done else PENDING} for name, out in outputs.items()
        }
        manifest.skipped, manifest.complete = len(self._tree.skipped), False
        manifest.save(self._output)
        remove_drafts(self._output)
        failed: dict[str, str] = {}
        jobs = (self._job(name, outputs[name], self._key(ledger)) for name in to_do)
        try:
            with (
                reporting(self._progress, len(done), len(outputs), unit="file") as advance,
                closing(self._runner(jobs, len(to_do))) as outcomes,
            ):
                for job, reason in outcomes:
                    if reason is None:
                        ledger.add_done(self._stamps[job.name])
                        manifest.files[job.output_name] = {"outcome": MASKED}
                    else:
                        failed[job.name] = reason
                        manifest.files[job.output_name] = {"outcome": FAILED, "reason": reason}
                    advance(1)
            manifest.complete = not failed
        finally:
            remove_drafts(self._output)
            manifest.save(self._output)
        self._label({name: out for name, out in outputs.items() if name not in failed}, ledger)
        self._settle_key(ledger, manifest.complete)
        masked = tuple(sorted(set(to_do) - failed.keys()))
        skipped, not_masked = tuple(self._tree.skipped), self._not_masked(manifest)
        return FolderReport(masked, tuple(sorted(done)), dict(sorted(failed.items())), skipped, not_masked)

    def _label(self, outputs: dict[str, str], ledger: Ledger) -> None:
        if clips := {clip: outputs[name] for clip, name in self._tree.clips.items() if name in outputs}:
            key, by_speaker = self._key(ledger), bool(self._speakers)
            files = self._labels.files(clips, key, rename=self._rename, by_speaker=by_speaker)
            labels.write_labels(self._output, files, ledger, overwrite=self._overwrite)

    def _settle_key(self, ledger: Ledger, complete: bool) -> None:
        if ledger.key is not None and complete:
            ledger.key = None
            ledger.save()
        elif ledger.key is not None:
            log.warning("the key stays in %s until a run has no failures", ledger.folder)

    def _key(self, ledger: Ledger) -> int:
        key = self._settings.seed if ledger.key is None else ledger.key
        assert key is not None
        return key

    def _output_names(self, ledger: Ledger) -> dict[str, str]:
        suffixes = {
            name: naming.output_suffix(path, self._form) for name, path in self._tree.recordings.items()
        }
        if self._rename:
            return naming.secret_names(suffixes, self._speakers, self._key(ledger))
        return naming.kept_names(suffixes)

    def _job(self, name: str, output_name: str, key: int) -> Job:
        settings = self._settings.changed(seed=naming.voice_seed(key, name, self._speakers.get(name)))
        path = self._tree.recordings[name]
        return Job(self._source, name, path, self._output, output_name, settings, self._engine)

    def _stamp(self, name: str) -> str:
        """Changes when the input or its speaker does, so that its output is made again."""
        path = self._tree.recordings[name]
        if not os.path.lexists(path):  # listed, and not there
            return digest(name)
        status = path.stat() if path.exists() else path.lstat()
        return digest(name, status.st_size, status.st_mtime_ns, self._speakers.get(name))

    def _public(self) -> dict[str, Any]:
        options, used = self._settings.public_options(), registry.get(self._settings.preset).options
        shown = {"preset": options["preset"], "hide": sorted(options["hide"])}
        shown |= {name: value for name, value in options.items() if name in used.keys() - {"device"}}
        # A path may name the user.
        shown |= {name: Path(shown[name]).name for name in self._model_choices() if shown.get(name)}
        run = {"voice_by": self._voice_by, "rename": self._rename, "format": self._form}
        kept = {"keep_labels": self._labels.asked or None}
        return json.loads(json.dumps(shown | self._engine | run | kept))

    def _private(self) -> dict[str, Any]:
        calibration = self._settings.calibration
        return {
            "input folder": str(self._source),
            "seed": self._settings.seed,
            "calibration": calibration and calibration.to_json(),
            **self._model_choices(),
        }

    def _model_choices(self) -> dict[str, str | None]:
        options = self._settings.options()
        return {name: options[name] for name in registry.model_options()}


def _check_folders(source: Path, output: Path) -> tuple[Path, Path]:
    if not source.is_dir():
        raise StreamSamError(f"{source} is not a folder")
    if output.exists() and not output.is_dir():
        raise SettingsError(f"{source} is a folder, so {output} must be one too")
    source, output = source.resolve(), output.resolve()
    if output.is_relative_to(source) or source.is_relative_to(output):
        raise SettingsError("neither folder may hold the other, or raw and masked files would lie together")
    return source, output
