"""How masked speech sounds: DNSMOS, which needs no reference, and PESQ and STOI against the original."""

from importlib.util import find_spec

import numpy as np

from streamsam.evaluation.extraction import Hearing
from streamsam.evaluation.judges.extractors import Extractor, dnsmos_extractor, fidelity_extractor
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.study import Row, Study


class Sound:
    def __init__(self, study: Study) -> None:
        self._study, self._takes = study, study.planner.quality_takes()
        self._dnsmos = dnsmos_extractor()
        self._fidelity = None if study.traits.shifts else fidelity_extractor()
        if self._dnsmos:
            study.order(self._takes, study.ears([self._dnsmos]))
        else:
            study.note("DNSMOS was not measured: the speechmos package is not installed.")
        if self._fidelity:
            study.order(self._takes, study.ears([self._fidelity]), clean=False)
            if find_spec("pesq") is None:
                study.note(
                    "PESQ was not measured: the pesq package is not installed. "
                    "`pip install pesq` adds it, and needs a C compiler."
                )
        else:
            study.note("PESQ and STOI do not apply: they would count the shifted voice as damage.")

    def tables(self, clean: Hearing, treated: Hearing) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {"quality": [], "dnsmos": []}
        for channel in self._study.options.channels:
            head = {"channel": channel, "clips": len(self._takes)}
            if self._fidelity:
                pesq, stoi = self._means(treated, channel, self._fidelity)
                tables["quality"].append(head | {"pesq": pesq, "stoi": stoi})
            if self._dnsmos:
                (before,), (after,) = (self._means(h, channel, self._dnsmos) for h in (clean, treated))
                tables["dnsmos"].append(head | {"clean": before, "masked": after})
        return tables

    def _means(self, hearing: Hearing, channel: str, extractor: Extractor) -> list[Row | None]:
        """Of each figure that `extractor` gives, over the clips that have it."""
        speakers, means = hearing.truth(self._takes, "whole").speakers, []
        for values in hearing.rows(self._takes, "whole", (channel, extractor)).reshape(len(speakers), -1).T:
            known = np.isfinite(values)
            draws = statistics.ratio_draws(np.nan_to_num(values), known, speakers)
            means.append(statistics.estimate(draws) | {"clips": int(known.sum())} if known.any() else None)
        return means
