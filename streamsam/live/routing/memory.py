"""What the guard has changed in the server and must undo, kept for its successor if it is killed."""

from dataclasses import asdict, dataclass, field
from typing import Self

from streamsam.live.routing import records


@dataclass
class Memory:
    suspended: list[str] = field(default_factory=list)  # the names of sources
    muted: list[list[str]] = field(default_factory=list)  # the property and its value, for each app

    def __post_init__(self) -> None:
        self._saved = asdict(self)

    @classmethod
    def load(cls) -> Self:
        return cls(**records.read_record(records.MEMORY))

    def save(self) -> None:
        if (data := asdict(self)) != self._saved:
            records.write_record(records.MEMORY, data)
            self._saved = data
