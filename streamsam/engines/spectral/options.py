"""The options of the spectral presets alone. None takes the preset's own value."""

from streamsam.engines.options import Number, OneOf

STEPS = Number(name="steps", range=(1, 50), whole=True, group="tuning", help="PGD steps for each frame")
LIMIT_DB = Number(
    name="limit_db", range=(0.5, 20), metavar="DB", group="tuning", help="the largest gain that PGD may apply"
)
HOLD_WEIGHT = Number(
    name="hold_weight",
    range=(0, 100),
    group="tuning",
    help="how firmly the attributes that are not hidden are kept",
)
PHASE = OneOf(
    name="phase",
    choices=("auto", "pghi", "input"),
    default="auto",
    group="tuning",
    help="pghi rebuilds the phase from the magnitudes; input keeps it",
)
NOISE = OneOf(
    name="noise", choices=("uniform", "adaptive", "mixture"), group="tuning", help="add this kind of noise"
)
NOISE_LEVEL = Number(name="noise_level", range=(0.0001, 10), group="tuning", help="how much noise")
