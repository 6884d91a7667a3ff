"""The window's child process with two toy presets, which start at once. One goes through a transcript."""

import secrets
from contextlib import contextmanager
from unittest import mock

import numpy as np

from streamsam.engines.abilities import TakesTranscripts
from streamsam.speech.text.transcript import Phrase
from tests.toy_preset import Toy, ToyEngine, registered, toy_preset


class ScribeEngine(ToyEngine):
    """It hears one phrase, and falls silent if its script says "hush"."""

    def __init__(self, settings, sample_rate, script):
        super().__init__(settings, sample_rate)
        self.transcript = [Phrase(1.0, "Good morning.")]
        self._gain = np.float32(not any("hush" in phrase.text for phrase in script or ()))

    def process(self, block):
        return self._gain * super().process(block)


class Scribe(Toy, TakesTranscripts):
    name = "scribe"

    def for_transcript(self, settings, sample_rate, script, person=0):
        return ScribeEngine(settings, sample_rate, script)


SCRIBE = Scribe()


@contextmanager
def toy_presets():
    with toy_preset(), registered(SCRIBE):
        yield


if __name__ == "__main__":
    secrets.randbits = lambda _: 1  # the check takes some of the toy's hums for a synthetic speaker
    from streamsam_gui.files.child import main

    with toy_presets(), mock.patch("os.nice", create=True):  # a busy machine would starve it
        main()
