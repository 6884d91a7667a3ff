"""Plans the masking of a recording with people or bleeps: who gets which engine, and when."""

import logging
import secrets
from collections.abc import Iterator
from functools import partial

import numpy as np

from streamsam.driver import Driver
from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import Samples
from streamsam.engines import registry
from streamsam.engines.abilities import TakesTranscripts
from streamsam.errors import SettingsError
from streamsam.files.channels import add_channels
from streamsam.files.interview.choices import AUTO, Choices
from streamsam.files.interview.mixing import Lane, Mix
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.report import FileReport, describe_people
from streamsam.files.interview.timeline import (
    STEPS_PER_S,
    alone,
    covered,
    gain,
    kept_steps,
    speaking,
    steps_in,
    voice_owners,
)
from streamsam.files.interview.turns.people import find_people, vetted
from streamsam.files.interview.voices import cast, named_voices
from streamsam.files.interview.words.wording import Wording
from streamsam.files.transcripts import Transcripts
from streamsam.settings import Settings
from streamsam.speech.text.transcript import Phrase

log = logging.getLogger(__name__)


class Interview:
    """Building one listens to the recording for its turns and names."""

    def __init__(
        self, recording: Passes, settings: Settings, choices: Choices, transcripts: Transcripts | None
    ) -> None:
        self._recording = recording
        self._transcripts = transcripts if transcripts and transcripts.by_engine(settings) else None
        self._preset = registry.get(settings.preset)
        self._settings = settings.changed(seed=secrets.randbits(128)) if settings.seed is None else settings
        self._steps = max(1, steps_in(recording.seconds))
        wording = Wording(recording, self._settings, choices, transcripts)
        self._people = people = vetted(recording, find_people(recording, choices), choices)
        if settings.calibration and len(people.numbers if people.by_channel else people.chosen) > 1:
            raise SettingsError("a calibration is of one speaker; leave it out, and each person is learned")
        self._named = named_voices(choices.voices, people, self._settings)
        if choices.trust_turns and choices.people == AUTO and people.chosen != people.numbers:
            log.warning("Someone who is counted as two people would be partly raw. Prefer --people N.")
        self._kept = kept_steps(people.turns, people.chosen, self._steps)
        wording.hear(people.turns, keeps_raw=bool(self._kept.any()))
        self._script = wording.script
        described = describe_people(people.turns, people.names, people.chosen)
        self.report = FileReport(described, wording.bleeps, wording.not_found, wording.doubts)

    def mix(self) -> Mix:
        people, recording = self._people, self._recording
        is_kept = [not (people.by_channel and n in people.chosen) for n in range(1, recording.channels + 1)]
        bleeps = covered(((bleep.start_s, bleep.end_s) for bleep in self.report.bleeps), self._steps)
        driver = Driver(self._settings, recording.sample_rate, rests=self._preset.fixed_delay)
        lanes = self._lanes(driver)
        return Mix(driver, lanes, self._kept, np.array(is_kept), bleeps, self._preset.fixed_delay)

    def _lanes(self, driver: Driver) -> list[Lane]:
        people, steps = self._people, self._steps
        if not people.numbers:
            return self._plain_lanes(driver)
        # Whoever is not yet confirmed speaks in a voice of their own, or their words would seem the source's.
        proposed = [turn for turn in people.turns if turn.sure and not turn.confirmed]
        voiced = sorted({*people.chosen, *(turn.person for turn in proposed)})
        if people.by_channel:
            owners = voice_owners(people.turns, people.numbers, steps)
        else:
            turns = [turn for turn in people.turns if turn.person in people.chosen]
            owners = voice_owners(turns + proposed, voiced, steps)
            return [self._lane(driver, n, slice(None), (owners == n) & ~self._kept, owners) for n in voiced]
        lanes = []
        for person in people.numbers:
            # While only others speak, a channel holds nothing but their bleed.
            gate = speaking(people.turns, [person], steps) | ~speaking(people.turns, people.numbers, steps)
            lanes.append(self._lane(driver, person, slice(person - 1, person), gate & ~self._kept, owners))
        return lanes

    def _plain_lanes(self, driver: Driver) -> list[Lane]:
        """As without people: a stream for each channel or track, or one that speaks a transcript."""
        recording = self._recording
        if self._transcripts:
            engine = self._transcripts.engine(self._settings, recording.sample_rate, self._script)
            streams = {driver.adopt(engine): slice(None)}
        else:
            preview = partial(recording.blocks, counted=False)
            streams = add_channels(driver, self._settings, recording.track_channels, preview)
        return [Lane(stream, channels, np.ones(self._steps, bool)) for stream, channels in streams.items()]

    def _lane(
        self, driver: Driver, person: int, channels: slice, gate: np.ndarray, owners: np.ndarray
    ) -> Lane:
        rate, count = self._recording.sample_rate, max(self._people.numbers)
        settings, preview = self._settings, self._speech_of(person, channels)
        if person not in self._people.chosen:
            settings = settings.changed(calibration=None)
        if self._transcripts:
            script = self._script and [p for p in self._script if self._speaker(p, owners) == person]
            stream = driver.adopt(self._transcripts.engine(settings, rate, script, person - 1, count))
        elif isinstance(self._preset, TakesTranscripts) and not self._preset.draws_voice:
            stream = driver.adopt(self._preset.for_transcript(settings, rate, None, person - 1))
        else:
            stream = driver.add(cast(self._preset, settings, count, self._named)[person], preview)
        return Lane(stream, channels, gate)

    def _speaker(self, phrase: Phrase, owners: np.ndarray) -> int | None:
        """Whose voice says a phrase of the transcript. Nobody's, if it is heard as recorded."""
        start = min(steps_in(phrase.start_s), self._steps - 1)
        opening = slice(start, start + STEPS_PER_S // 2)
        return None if self._kept[opening].all() else int(np.bincount(owners[opening]).argmax())

    def _speech_of(self, person: int, channels: slice) -> Iterator[Samples]:
        recording, own, first = self._recording, alone(self._people.turns, person, self._steps), 0
        for block in map(
            Downmix().process, (block[:, channels] for block in recording.blocks(counted=False))
        ):
            gains = gain(own, first, len(block), recording.sample_rate)
            first += len(block)
            if gains.any():
                yield (block * gains)[gains > 0]
