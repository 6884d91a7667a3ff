import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam.files.interview.words.bleeps import (
    NameNotFound,
    require_found,
    search_names,
    without_names,
)
from streamsam.speech.text.transcript import Phrase
from streamsam.speech.text.words import Word

for module in ("piper", "rapidfuzz", "anyascii"):
    pytest.importorskip(module, reason="needs the respeak extra")

COMMON = {"will", "the", "time", "made", "all", "said", "did", "it", "do", "good", "came", "we", "street"}


def words(text, language="en"):
    return [
        Word(1.0 + place, 1.8 + place, word, language, word.lower().strip(".,") in COMMON)
        for place, word in enumerate(text.split())
    ]


def find_names(names, said):
    return sorted((b for search in search_names(names, said) for b in search.bleeps), key=lambda b: b.start_s)


def heard(name, text, language="en"):
    return [bleep.heard for bleep in find_names([name], words(text, language))]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Madge", "I told madge, and Madge's son.", ["madge", "Madge's"]),
        ("Madge", "So Maj made a badge for Mudge.", ["Maj", "Mudge"]),
        ("Elm Street", "On Elmstreet or in elm street, not a street", ["Elmstreet", "elm street"]),
        ("Elm Street", "It is Helm Street now, or Elm St.", ["Helm Street", "Elm St"]),
        ("MacDonald", "Old Mac Donald had it", ["Mac Donald"]),
        ("Zoë", "Ask Zoe.", ["Zoe"]),
        ("Siobhan", "We saw Shivon there", ["Shivon"]),
        ("Duguid", "We saw Mr Diggard there", ["Diggard"]),
        ("Adam Duguid", "I am Adam Diggard. Ask for Diggard, or Adam.", ["Adam Diggard", "Diggard", "Adam"]),
        ("Adam Duguid", "Then Adam do good came", ["Adam do good"]),
        ("Adam Duguid", "Then Adam Tucker came, and Tucker left", ["Adam Tucker", "Tucker"]),
        ("adam duguid", "Then Duguid, it seems, came", ["Duguid"]),
        ("Will Smith", "We will see. Will, did it work", ["Will"]),
        ("BBC", "At the B.B.C. or the B B C", ["B.B.C", "B B C"]),
        ("1984", "In 1984 and 1985, or nineteen eighty four", ["1984", "nineteen eighty four"]),
        ("555 0192", "Call five five five zero one nine two now", ["five five five zero one nine two"]),
        ("Tom", "At the time, tomorrow, the team came to me", []),
        ("Al", "We all also ate", []),
        ("Elm Street", "Down Baker Street we came", []),
    ],
)
def test_a_name_is_found_however_it_is_spelled_and_ordinary_words_are_not(name, text, found):
    assert heard(name, text) == found


@pytest.mark.parametrize(
    ("language", "name", "text", "found"),
    [
        ("de", "Meier", "Frau Mayer und die Meierstraße", ["Mayer", "Meierstraße"]),
        ("de", "Mueller", "Das ist Müllers Haus", ["Müllers"]),
        ("fr", "Renault", "Je vois Reno demain", ["Reno"]),
        ("ru", "Ivanov", "Я сказал Иванову это", ["Иванову"]),
        ("en", "Иванов", "I told Ivanoff so", ["Ivanoff"]),
        ("zh", "李明", "我 是 李 明 的 朋友 黎明", ["李明", "黎明"]),
        ("ja", "田中", "私 は 田 中さん です", ["田中さん"]),
        ("yo", "Adebayo", "mo ri Adébáyọ̀ lana", ["Adébáyọ̀"]),
    ],
)
def test_a_name_is_found_in_the_recordings_language_and_script(language, name, text, found):
    assert heard(name, text, language) == found


def test_the_word_beside_a_part_is_covered_while_the_other_part_is_unheard():
    [search] = search_names(["Adam Okonkwo"], words("Then Adam uncle came"))
    assert [bleep.heard for bleep in search.bleeps] == ["Adam uncle"]
    assert search.not_found == ("Okonkwo",) and "Okonkwo" in search.doubt()


def test_a_name_that_is_not_found_is_an_error_with_the_nearest_things_and_their_times():
    said = words("We saw the winner at noon")
    with pytest.raises(NameNotFound, match=r'nearest to "Wynnard":\n  0:03.75-0:05.05  "winner"'):
        require_found(search_names(["noon", "Wynnard"], said))
    with pytest.raises(NameNotFound, match="Wynnard"):
        require_found(search_names(["Wynnard"], []))
    optional = search_names(["Wynnard?"], said)
    require_found(optional)
    assert optional[0].not_found == ("Wynnard",)


def test_a_name_leaves_a_transcript_too_even_across_two_phrases():
    script = [Phrase(1.0, "Madge lives in Elm Street, says Adam"), Phrase(4.0, "Duguid today. [unclear]")]
    assert [phrase.text for phrase in without_names(script, ["Elm Street", "Madge?", "Adam Duguid"])] == [
        "[bleep] lives in [bleep] says [bleep]",
        "[bleep] today. [unclear]",
    ]


texts = st.text(st.characters(categories=["Lu", "Ll", "Nd"], max_codepoint=0x44F), min_size=1, max_size=9)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(texts, min_size=1, max_size=12), st.data())
def test_words_that_are_typed_as_they_were_heard_are_always_covered(said, data):
    first = data.draw(st.integers(0, len(said) - 1))
    run = words(" ".join(said))[first : first + data.draw(st.integers(1, 3))]
    bleeps = find_names([" ".join(word.text for word in run)], words(" ".join(said)))
    assert all(any(b.start_s < word.start_s and word.end_s < b.end_s for b in bleeps) for word in run)
