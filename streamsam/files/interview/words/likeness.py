"""How alike two texts are, by their spelling and by their sound."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

_POSSESSIVE = re.compile(r"['’]s\b")
_ESPEAK_VOICES = {"en": "en-us", "no": "nb", "nn": "nb"}  # where its name differs from Whisper's
_LONGEST = 60  # characters of a word that are pronounced

# eSpeak's sounds by manner, and within each by what is easily misheard for what.
_MANNERS = {
    "V": ("iɪyʏɨᵻj", "eɛøœæ", "aɑɐʌä", "əɘɜɚɵɤ", "oɔɒ", "uʊɯʉw"),
    "P": ("pb", "tdʈɖɾʔ", "kgɡqcɟ"),
    "F": ("fvɸβʋ", "θð", "sz", "ʃʒɕʑʂʐ", "hɦxχçɣħ"),
    "N": ("mɱ", "nɳɲŋɴ"),
    "L": ("lɫɭʎɬ", "rɹʁʀɻɽ"),
}
# Three characters a sound, so that the edit distance counts a near sound as a part of an error.
_FEATURES = {
    sound: manner + group[0] + (group[0] if manner == "V" else sound)
    for manner, groups in _MANNERS.items()
    for group in groups
    for sound in group
}
_espeak_lock = threading.Lock()  # it has one voice for the whole process


class Form(NamedTuple):
    spelling: str
    sound: str

    @property
    def consonants(self) -> str:
        """Without r, which many accents drop."""
        sounds = zip(self.sound[::3], self.sound[1::3], self.sound[2::3], strict=True)
        return "".join(sound for manner, group, sound in sounds if manner != "V" and group != "r")

    @classmethod
    def joined(cls, forms: Sequence["Form"]) -> "Form":
        return cls("".join(form.spelling for form in forms), "".join(form.sound for form in forms))


def letters(text: str) -> str:
    """Without case, accents, spaces, punctuation and the possessive."""
    plain = unicodedata.normalize("NFKD", _POSSESSIVE.sub("", text.casefold()))
    return "".join(filter(str.isalnum, plain))


@lru_cache(maxsize=1 << 16)
def form_of(text: str, language: str) -> Form:
    """Other scripts are put into Latin letters first, so a name may be typed in either."""
    from anyascii import anyascii

    text = unicodedata.normalize("NFKC", _POSSESSIVE.sub("", text.casefold()))
    latin = anyascii(text).lower()
    if any(c.isalpha() and not unicodedata.name(c, "").startswith("LATIN") for c in text):
        text, language = latin, "en"
    words = "".join(c if c.isalnum() or c == "'" else " " for c in text).split()
    sounds = "".join(_pronounced(word[:_LONGEST], language) for word in words)
    return Form(letters(latin), "".join(_FEATURES.get(sound, "") for sound in sounds))


class Forms:
    """Many things that were heard."""

    def __init__(self, forms: Sequence[Form]) -> None:
        self.spellings, self._sounds = [form.spelling for form in forms], [form.sound for form in forms]
        self._in_letters = np.array([spelling.isalpha() for spelling in self.spellings])

    def likeness(self, sought: Form) -> np.ndarray:
        """From 0 to 1, for each. The better of the two ways counts most, and alone for digits and words."""
        from rapidfuzz.distance import Indel, Levenshtein
        from rapidfuzz.process import cdist

        spelt = cdist([sought.spelling], self.spellings, scorer=Indel.normalized_similarity)[0]
        said = cdist([sought.sound], self._sounds, scorer=Levenshtein.normalized_similarity)[0]
        said *= bool(sought.sound)
        better, worse = np.maximum(spelt, said), np.minimum(spelt, said)
        is_enough = (spelt == 1) | (self._in_letters != sought.spelling.isalpha())
        return np.where(is_enough, better, 0.8 * better + 0.2 * worse)


def _pronounced(word: str, language: str) -> str:
    with _espeak_lock:
        try:
            sentences = _espeak().phonemize(_ESPEAK_VOICES.get(language, language), word)
        except RuntimeError:  # a language that it lacks
            sentences = _espeak().phonemize(_ESPEAK_VOICES["en"], word)
    return "".join(sound for sentence in sentences for sound in sentence)


@cache
def _espeak() -> Any:
    from piper.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()
