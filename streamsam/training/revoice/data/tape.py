"""Training material on disk, in reels: files of arrays that all have a row for each step of 20 ms."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor
from tqdm import tqdm

from streamsam.drafts import write_whole

Reel = Mapping[str, Tensor]


def make_reels(folder: Path, makers: Mapping[str, Callable[[], Reel]]) -> list[Path]:
    """A file in `folder` for each name. Those that are there already are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{name}.safetensors" for name in makers]
    for file, make in zip(tqdm(files, folder.name, disable=None), makers.values(), strict=True):
        if not file.exists():
            with torch.no_grad():
                write_whole(file, save({name: rows.cpu().contiguous() for name, rows in make().items()}))
    return files


class Tape:
    """Reels, each of which may be several files. They are mapped, so a tape may be larger than the memory."""

    def __init__(self, reels: Sequence[Sequence[Path]], device: str) -> None:
        self.reels, self.device = reels, device
        opened = ([safe_open(file, "pt") for file in files] for files in reels)
        self._arrays = [{n: f.get_slice(n) for f in files for n in f.keys()} for files in opened]  # noqa: SIM118
        self._steps = torch.tensor([arrays["clip"].get_shape()[0] for arrays in self._arrays])

    def with_track(self, folder: Path, make: Callable[[Reel], Reel]) -> "Tape":
        """This tape, and the arrays that `make` derives from each reel."""

        def derived(files: Sequence[Path]) -> Reel:
            return make({name: x for file in files for name, x in load_file(file, self.device).items()})

        added = make_reels(folder, {files[0].stem: partial(derived, files) for files in self.reels})
        return Tape([[*files, file] for files, file in zip(self.reels, added, strict=True)], self.device)

    def crops(self, count: int, steps: int, *names: str) -> list[Tensor]:
        """Each is (count, steps, ...). They start on even steps, and go round at the end of a short reel."""
        parts: list[list[Tensor]] = [[] for _ in names]
        for number in torch.multinomial(self._steps.float(), count, replacement=True).tolist():
            start = int(torch.randint(max(1, int(self._steps[number]) - steps + 1), ())) // 2 * 2
            for crops, name in zip(parts, names, strict=True):
                rows = self._arrays[number][name][start : start + steps]
                crops.append(rows if len(rows) == steps else rows[torch.arange(steps) % len(rows)])
        return [torch.stack(crops).to(self.device) for crops in parts]

    def of_clip(self, reel: int, clip: int, name: str) -> Tensor:
        steps = (self._arrays[reel]["clip"][:] == clip).nonzero()
        return self._arrays[reel][name][int(steps[0]) : int(steps[-1]) + 1]
