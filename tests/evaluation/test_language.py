"""The word error rate in languages other than English."""

import pytest

from streamsam.errors import SettingsError
from streamsam.evaluation.judges.extractors import whisper_extractor
from streamsam.evaluation.measures.word_errors import normaliser, word_errors
from streamsam.evaluation.options import Options


@pytest.mark.parametrize(
    ("language", "said", "heard"),
    [("de", "Schöne Grüße, Anna!", "schöne Füße Anna"), ("zh", "你好吗", "你好呀。")],
)
def test_one_wrong_word_or_character_is_one_error(language, said, heard, tmp_path):
    normalise = normaliser(language, tmp_path)
    assert len(normalise(said).split()) == 3
    assert word_errors([normalise(said)], [heard], normalise).tolist() == [1]


def test_each_language_has_its_own_cache_entries_and_an_unknown_one_is_refused(tmp_path, monkeypatch):
    (tmp_path / "model.bin").touch()
    monkeypatch.setattr("streamsam.evaluation.judges.models.whisper_folder", lambda options: tmp_path)
    assert len({whisper_extractor(Options(language=code)).identity for code in ("en", "de", " DE")}) == 2
    with pytest.raises(SettingsError, match="unknown language 'klingon'"):
        whisper_extractor(Options(language="klingon"))
