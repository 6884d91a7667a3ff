"""Learns who is speaking, from speech alone wherever that can be told from other sound."""

from collections.abc import Iterable

from streamsam.calibration import Calibration
from streamsam.dsp.samples import Floats, check_sample_rate
from streamsam.dsp.stft import FRAME_RATE
from streamsam.dsp.streaming.intake import Intake, pieces
from streamsam.speech.analysis import Analysis
from streamsam.speech.habits import LEAST_VOICED_S, MEMORY, Accumulator, Follower, Habits, envelope_shape
from streamsam.speech.speech_check import SpeechCheck, VoicedFrame
from streamsam.speech.voice_gate import VoiceGate

ENOUGH_VOICED_S, LONGEST_S = 20.0, 600.0
MISSED_AFTER_S = 1.5
MIXED_SHARE = 0.25  # with more of the voiced frames not speech, what was learned from them all is spoiled


class Speaker:
    """Keeps two sets of habits: one from all that has a voice's pitch, and one from what proved to be speech.

    The first is there at the first syllable, and for a voice that the detector misses, such as a singer's.
    The second takes over while someone speaks, if music or other sound has spoiled the first.
    """

    def __init__(self, calibration: Calibration | None = None) -> None:
        self.is_voicing = False  # the newest frame has the speaker's pitch
        self._calibration, self._gate, self._check = calibration, VoiceGate(), SpeechCheck()
        self._start()

    def _start(self) -> None:
        self._voiced, self._spoken = Follower(self._calibration), Follower(self._calibration)
        self._judged_frames, self._other_share = 0, 0.0

    @property
    def habits(self) -> Habits:
        spoiled = self._other_share > MIXED_SHARE and self._spoken.habits.frames
        return (self._spoken if spoiled and self._check.hears_speech else self._voiced).habits

    @property
    def is_talking(self) -> bool:
        """Short gaps between words included."""
        return self._check.hears_speech

    @property
    def is_missed(self) -> bool:
        """Someone seems to have spoken, and yet no pitch is known."""
        known, spoken_frames = self._spoken, self._check.speech_frames
        if not self._check.hears_music:
            known, spoken_frames = self._voiced, max(spoken_frames, self._gate.speechlike_frames)
        unknown = known.habits.frames < LEAST_VOICED_S * FRAME_RATE
        return unknown and spoken_frames > MISSED_AFTER_S * FRAME_RATE

    def calibration(self) -> Calibration | None:
        return self._best_known().calibration()

    def hear(self, frame: Analysis) -> None:
        is_voice = self._gate.is_voice(frame)
        if self._gate.misled:
            self._start()
        voiced = None
        if is_voice:
            voiced = VoicedFrame(frame.pitch_hz, envelope_shape(frame.envelope))
            self._voiced.add(voiced.pitch_hz, voiced.shape_db)
        if judged := self._check.push(frame, voiced):
            self._judged_frames += 1
            self._other_share += (1 - judged.is_speech - self._other_share) / min(self._judged_frames, MEMORY)
            if judged.is_speech:
                self._spoken.add(judged.pitch_hz, judged.shape_db)
        self.is_voicing = is_voice and (self._check.hears_speech or not self._check.hears_music)

    def _best_known(self) -> Habits:
        has_speech = self._spoken.habits.frames >= LEAST_VOICED_S * FRAME_RATE
        spoiled = self._other_share > MIXED_SHARE and (has_speech or self._check.heard_mostly_music)
        return (self._spoken if spoiled else self._voiced).habits


class _Calibrating(Speaker):
    """Takes the whole recording for one person's, and forgets none of it."""

    def _start(self) -> None:
        super()._start()
        self._voiced, self._spoken = Accumulator(), Accumulator()

    @property
    def has_enough(self) -> bool:
        is_spoken = self._spoken.habits.frames > self._voiced.habits.frames * (1 - MIXED_SHARE)
        return (self._voiced if is_spoken else self._spoken).habits.frames >= ENOUGH_VOICED_S * FRAME_RATE


def calibrate(blocks: Iterable[Floats], sample_rate: int) -> Calibration | None:
    """Learn a speaker from mono blocks, reading no more than it needs. None if there is too little voice."""
    intake, frame, speaker = Intake(check_sample_rate(sample_rate)), Analysis(), _Calibrating()
    hops = (hop for block in blocks for piece in pieces(block) for hop in intake.hops(piece))
    for count, hop in enumerate(hops):
        frame.push(hop)
        speaker.hear(frame)
        if speaker.has_enough or count >= LONGEST_S * FRAME_RATE:
            break
    return speaker.calibration()
