from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.assembly import TURN_SAMPLES, stage
from streamsam.evaluation.material.planning import SCENES, Planner
from streamsam.evaluation.material.sampling import divide, draw_voices, voice
from streamsam.evaluation.measures.word_errors import WINDOW_SECONDS, pack
from streamsam.evaluation.options import Options

seeds = st.integers(0, 10_000)


def clip(number, speaker, split="train", corpus=None, text=None, **labels):
    return Clip(Path(str(number)), str(number), speaker, split, corpus, text, labels)


@given(seeds, st.sampled_from(["test", "valid", "tuning"]))
def test_no_speaker_is_fitted_and_scored_and_test_stays_out_of_tuning(seed, split):
    clips = [clip(n, str(n % 20), ("train", "train", "valid", "test")[n % 4]) for n in range(60)]
    fit, scored = divide([*clips, clip(60, None)], split, seed)
    assert not set(map(voice, fit)) & set(map(voice, scored))
    assert {c.split for c in fit} == {"train"}
    assert {c.split for c in scored} == ({"train", "valid"} if split == "tuning" else {split})
    assert all(c.speaker for c in scored)


def test_a_speaker_in_two_splits_is_refused():
    with pytest.raises(StreamSamError, match="speaker ann is both"):
        divide([clip(0, "ann"), clip(1, "ann", "test")], "test", 0)


@given(seeds, st.randoms())
def test_a_cap_keeps_thin_classes_whatever_the_corpus_order(seed, random):
    clips = [clip(n, str(n), accent="canada" if n < 4 else "us") for n in range(100)]
    drawn = draw_voices(clips, 10, seed)
    assert len(drawn) == 10
    assert sum(own[0].labels["accent"] == "canada" for own in drawn) == 4
    assert draw_voices(random.sample(clips, 100), 10, seed) == drawn


@given(seeds)
def test_a_speakers_first_clips_cover_their_emotions(seed):
    (own,) = draw_voices([clip(n, "ann", emotion="abc"[n // 5]) for n in range(15)], 1, seed)
    assert {c.labels["emotion"] for c in own[:3]} == set("abc")


@pytest.mark.parametrize("scene", ["clips", "start-cold", "call-excerpts", "hard"])
def test_identity_is_of_any_corpus_but_common_voice_and_enrols_other_speech(scene):
    corpora = {
        "ann": "librispeech",
        "bea": None,
        "cat": "common_voice_2017",
        "dot": "Common Voice",
        "eve": "own",
    }
    clips = [
        clip(n, who, corpus=corpora[who])
        for n, who in enumerate(["bea", *["ann", "cat", "dot"] * 3, *["eve"] * 8])
    ]
    clips += [Clip(Path(f"common_voice_en_{n}.mp3"), f"{n}.mp3", "fay") for n in range(2)]
    enrolled, tested = Planner([], clips, Options()).identity_takes(SCENES[scene])
    assert {take.clips[0].speaker for take in enrolled + tested} == {"ann", "bea", "eve"}
    for take in tested:
        own = [known for known in enrolled if known.clips[0].speaker == take.clips[0].speaker]
        assert any(known.parts.isdisjoint(take.parts) for known in own)


def test_a_long_call_is_masked_once_for_attributes_and_identity():
    planner = Planner([], [clip(n, "ann", gender="female") for n in range(16)], Options())
    assert planner.scored_takes(SCENES["call-whole"]) == planner.identity_takes(SCENES["call-whole"])[1]


def test_the_hard_view_cuts_off_the_other_person_who_spoke_first(corpus):
    fit, scored = divide(read_corpus(corpus), "test", 0)
    planner = Planner(fit, scored, Options())
    takes = planner.scored_takes(SCENES["hard"])
    for take in [*takes, *planner.fit_takes(SCENES["hard"])]:
        assert take.kind == "clip" or take.previous.speaker != take.clips[0].speaker
    assert len({(take.clips[0].labels["gender"], take.previous.labels["gender"]) for take in takes}) == 4
    staged = stage(takes[0], 0)
    (cut,) = staged.cuts
    assert len(staged.samples) - cut.start == 1.4 * 16000
    assert staged.samples[: cut.start].std() > 0.2 * staged.samples[cut.start :].std()


@given(st.lists(st.tuples(st.floats(0.5, 40), st.sampled_from("abcdef")), max_size=40))
def test_windows_fit_whisper_and_repeat_no_sentence(specs):
    seconds = {clip(n, None, text=text): length for n, (length, text) in enumerate(specs)}
    windows = pack(seconds.items(), minutes=60)
    assert sorted(c.name for w in windows for c in w.clips) == sorted(
        c.name for c, length in seconds.items() if length <= WINDOW_SECONDS - 0.5
    )
    for window in windows:
        assert sum(seconds[c] + 0.5 for c in window.clips) <= WINDOW_SECONDS + 1e-9
        assert len({c.text for c in window.clips}) == len(window.clips)


def test_turns_alternate_genders_and_cuts_belong_to_whoever_speaks(corpus):
    take = Planner([], read_corpus(corpus), Options()).scored_takes(SCENES["turns-first"])[0]
    staged = stage(take, 0)
    firsts = [cut for cut in staged.cuts if cut.name == "first"]
    assert [cut.start for cut in firsts] == list(range(TURN_SAMPLES, len(staged.samples), TURN_SAMPLES))
    genders = np.array([take.clips[cut.owner].labels["gender"] for cut in firsts])
    assert (genders[1:] != genders[:-1]).all()


def test_a_call_repeats_short_speech_and_is_sampled_early_and_late(corpus):
    staged = stage(Planner([], read_corpus(corpus), Options()).scored_takes(SCENES["call-whole"])[0], 0)
    starts = [cut.start / 16000 for cut in staged.cuts if cut.name == "excerpt"]
    assert len(staged.samples) == 60 * 16000
    assert starts[0] < 10 < 47 < starts[-1] <= 57
    assert staged.samples[-16000:].std() > 0.01


@pytest.mark.parametrize("scene", ["clips", "call-excerpts", "call-whole", "hard"])
def test_no_speaker_is_judged_by_the_luck_of_one_drawn_voice(scene):
    clips = [clip(0, "ann", gender="female"), clip(1, "bob", gender="male")]
    takes = Planner([], clips, Options(), varies=True).scored_takes(SCENES[scene])
    for speaker in ("ann", "bob"):
        assert len({take.seed(0) for take in takes if take.clips[0].speaker == speaker}) == 3
