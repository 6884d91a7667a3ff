import numpy as np
import pytest

from streamsam.engines import registry
from streamsam.errors import SettingsError
from streamsam.runtime.download import NotDownloaded
from streamsam.settings import Settings

pytestmark = pytest.mark.slow


def test_each_word_is_found_where_it_was_said(tiny, say):
    rate, starts_s = 44100, (1.0, 6.0)
    phrases = [say(text, rate) for text in ("The meeting is on Thursday.", "Please bring the letter.")]
    sound = np.zeros(9 * rate, np.float32)
    for start_s, phrase in zip(starts_s, phrases, strict=True):
        sound[round(start_s * rate) :][: len(phrase)] = phrase
    heard = registry.word_finder().heard_words(Settings(recogniser="tiny"), np.array_split(sound, 7), rate)
    words = {word.text.lower().strip("."): word for word in heard}
    ends_s = [start_s + len(phrase) / rate for start_s, phrase in zip(starts_s, phrases, strict=True)]
    assert words["meeting"].start_s == pytest.approx(1.15, abs=0.25)
    assert words["please"].end_s == pytest.approx(6.4, abs=0.25)
    assert [words["thursday"].end_s, words["letter"].end_s] == pytest.approx(ends_s, abs=0.3)
    assert words["thursday"].start_s > words["meeting"].end_s
    assert {word.language for word in words.values()} == {"en"}
    assert words["letter"].is_common and not words["thursday"].is_common


def test_a_given_language_is_used_and_an_unknown_one_is_refused(tiny, say):
    heard = registry.word_finder().heard_words(tiny, [say("Good morning to you all.")], 16000, "de")
    assert {word.language for word in heard} == {"de"}
    with pytest.raises(SettingsError, match=r"unknown language 'German'; choose from af, .* de,"):
        registry.word_finder().heard_words(tiny, None, 16000, "German")


def test_silence_has_no_words(tiny):
    assert list(registry.word_finder().heard_words(tiny, [np.zeros(32000, np.float32)], 16000)) == []


def test_a_missing_recogniser_is_named_before_any_sound_is_read(empty_store):
    with pytest.raises(NotDownloaded, match="streamsam download"):
        registry.word_finder().heard_words(Settings(), None, 16000)
