import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import settings

import streamsam  # noqa: F401  (it turns telemetry off before any test imports ONNX Runtime)

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
