"""The figures that the masking paper (Pudasaini et al.) prints, in % but for `CLASSES`."""

from benchmarks.papers.sam.study import EPSILONS


def _heads(gender: float, accent: float, age: float) -> dict[str, float]:
    return {"gender": gender, "accent": accent, "age": age}


ACCURACY = {
    "MHBC": _heads(96.8, 88.5, 94.0),
    "MHMC": _heads(96.5, 71.3, 73.5),
    "SHC": _heads(98.2, 90.1, 94.2),
}
CLASSES = {  # tables 1 and 2: precision, recall and F1
    "MHBC": {
        "female": (0.955, 0.983, 0.969),
        "male": (0.982, 0.954, 0.968),
        "england": (0.900, 0.866, 0.883),
        "canada": (0.871, 0.904, 0.887),
        "young": (0.918, 0.966, 0.942),
        "old": (0.964, 0.914, 0.938),
    },
    "MHMC": {
        "female": (0.954, 0.977, 0.965),
        "male": (0.977, 0.954, 0.965),
        "england": (0.720, 0.703, 0.712),
        "canada": (0.752, 0.735, 0.743),
        "us": (0.615, 0.655, 0.634),
        "india": (0.799, 0.777, 0.788),
        "young": (0.640, 0.821, 0.719),
        "adult": (0.730, 0.598, 0.657),
        "old": (0.920, 0.800, 0.855),
    },
}
_GRIDS = {  # tables 3 and 4
    ("MHBC", "fgsm", "age"): (13.81, 32.94, 46.19, 53.86, 54.00, 52.38, 51.50, 51.00),
    ("MHBC", "fgsm", "gender"): (10.06, 15.06, 18.50, 25.38, 27.31, 29.00, 29.56, 30.44),
    ("MHBC", "fgsm", "accent"): (17.63, 30.18, 32.75, 30.38, 30.86, 31.19, 31.13, 30.56),
    ("MHBC", "pgd", "age"): (18.69, 50.25, 49.25, 56.13, 63.13, 68.13, 73.13, 74.50),
    ("MHBC", "pgd", "gender"): (14.06, 32.13, 31.00, 39.25, 45.31, 50.19, 56.19, 59.38),
    ("MHBC", "pgd", "accent"): (22.50, 37.81, 31.69, 43.19, 49.38, 52.94, 53.13, 54.56),
    ("MHMC", "fgsm", "age"): (26.24, 43.03, 47.53, 45.05, 43.55, 41.93, 41.16, 40.01),
    ("MHMC", "fgsm", "gender"): (5.69, 11.16, 14.06, 17.62, 18.20, 18.92, 19.06, 19.35),
    ("MHMC", "fgsm", "accent"): (26.82, 38.44, 42.78, 40.78, 39.50, 38.91, 38.66, 38.35),
    ("MHMC", "pgd", "age"): (34.32, 52.75, 48.59, 54.69, 59.73, 59.62, 59.64, 62.32),
    ("MHMC", "pgd", "gender"): (11.41, 19.26, 16.36, 36.43, 41.61, 44.54, 47.19, 47.64),
    ("MHMC", "pgd", "accent"): (34.95, 48.57, 45.41, 52.26, 53.02, 54.60, 55.61, 58.20),
}
SMSR = {key: dict(zip(EPSILONS, grid, strict=True)) for key, grid in _GRIDS.items()}
BASELINE = {"MHBC": _heads(2.65, 10.47, 5.14), "MHMC": _heads(1.81, 20.36, 18.28)}
STRONGEST = {
    "MHBC": _heads(59.4, 54.6, 74.5),
    "MHMC": _heads(47.6, 58.2, 62.3),
    "SHC": _heads(97.9, 98.0, 92.6),
}
HOLD_SMSR = {1: STRONGEST["MHMC"], 20: _heads(57.5, 86.5, 80.1)}
HOLD_WER = {1: 14.1, 5: 14.6, 10: 14.7, 15: 14.6}  # table A.5, averaged over the targets
WER = {
    ("MHBC", "original"): 8.2,
    ("MHBC", "rebuilt"): 8.6,
    ("MHBC", "FGSM, ε = 0.2"): 12.2,
    ("MHBC", "PGD, ε = 0.2"): 10.8,
    ("MHMC", "original"): 8.5,
    ("MHMC", "rebuilt"): 9.2,
    ("MHMC", "FGSM, ε = 0.2"): 13.9,
    ("MHMC", "PGD, ε = 0.2"): 14.1,
    ("SHC", "PGD, ε = 0.2"): 11.8,
}
