"""What the measures of one evaluation share, and what each of them must do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from streamsam.corpora.clip import Clip
from streamsam.errors import StreamSamError
from streamsam.evaluation.extraction import Ear, Hearing, Wanted
from streamsam.evaluation.judges.extractors import Extractor
from streamsam.evaluation.material.planning import SCENES, Planner, Scene, Take
from streamsam.evaluation.material.treatments import Traits, Treatment
from streamsam.evaluation.options import Options

Row = dict[str, Any]


@dataclass
class Study:
    """The measures first order what they need heard, so that no take is masked twice."""

    fit_clips: list[Clip]
    scored_clips: list[Clip]
    treatment: Treatment
    traits: Traits
    options: Options
    clean_wanted: Wanted = field(default_factory=lambda: defaultdict(set))
    treated_wanted: Wanted = field(default_factory=lambda: defaultdict(set))
    notes: list[str] = field(default_factory=list)
    samples: dict[str, Row] = field(default_factory=dict)  # the sizes of any further samples, for the report

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.fit_clips, self.scored_clips, self.options, varies=self.treatment.varies)

    @property
    def scenes(self) -> list[Scene]:
        chosen = [scene for scene in SCENES.values() if scene.view in self.options.views]
        return [scene for scene in chosen if self.traits.calibrates or not scene.calibrated]

    def hides(self, attribute: str) -> bool:
        return attribute in self.traits.description["hide"]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def ears(self, extractors: Iterable[Extractor]) -> set[Ear]:
        return {(channel, extractor) for extractor in extractors for channel in self.options.channels}

    def order(
        self, takes: Iterable[Take], ears: set[Ear], *, clean: bool = True, treated: bool = True
    ) -> None:
        """Have `takes` heard clean, treated or both."""
        for take in takes:
            if clean:
                self.clean_wanted[take] |= ears
            if treated:
                if reason := self.treatment.lacks(take):
                    raise StreamSamError(reason)
                self.treated_wanted[take] |= ears

    def order_scored(self, scene: Scene, ears: set[Ear]) -> list[Take]:
        takes = self.planner.scored_takes(scene)
        if not takes:
            self.note(f"Not measured in {scene.name}: the corpus lacks the labelled speakers for it.")
        self.order(takes, ears)
        return takes

    def order_fit(self, scene: Scene, ears: set[Ear]) -> tuple[list[Take], bool]:
        """The takes that `scene`'s judges learn from, and whether they are heard treated too."""
        takes = self.planner.fit_takes(SCENES[scene.fitted_on])
        aware = self.can_retrain(takes)
        self.order(takes, ears, treated=aware)
        return takes, aware

    def can_retrain(self, takes: Iterable[Take]) -> bool:
        """Whether judges are to learn from `takes` as treated, and can."""
        if self.options.aware and (reason := next(filter(None, map(self.treatment.lacks, takes)), None)):
            self.note(f"No retrained judges, since they learn from masked training clips: {reason}.")
            return False
        return self.options.aware


class Measure(Protocol):
    """Its constructor takes the study, and orders what it needs heard."""

    def tables(self, clean: Hearing, treated: Hearing) -> dict[str, list[Row]]: ...
