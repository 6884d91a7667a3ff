"""The machine and the library versions that a result came from."""

import platform
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import psutil

from streamsam.evaluation.material.cache import package_digest
from streamsam.evaluation.options import Options

LIBRARIES = {
    *("streamsam", "av", "numpy", "onnxruntime", "onnxruntime-gpu", "scikit-learn", "scipy"),
    *("torch", "torchaudio", "transformers", "ctranslate2", "faster-whisper", "jiwer", "pesq", "pystoi"),
    "speechmos",
}


def hardware(options: Options) -> dict[str, Any]:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    gpu = None
    if options.judge_device == "cuda":
        import torch

        gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    return {
        "cpu": next(names, platform.processor() or platform.machine()),
        "cores": psutil.cpu_count(),
        "gpu": gpu,
        "system": f"{platform.system()} {platform.machine()}",
    }


@cache
def versions() -> dict[str, str]:
    installed = {(found.name or "").lower().replace("_", "-"): found for found in distributions()}
    libraries = {name: installed[name].version for name in sorted(LIBRARIES & installed.keys())}
    return {"python": platform.python_version(), "engine_source": package_digest()[:12], **libraries}
