"""What a first reading shows of a data set's images, without opening any."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from paragen_core.data.left_out import LeftOut
from paragen_core.data.readers.locating import is_web_address
from paragen_core.data.records import Record, Split
from paragen_core.errors import some_of
from paragen_core.progress import log


@dataclass
class Survey:
    packed: set[Path] = field(default_factory=set)
    """The pictures inside containers."""
    present: dict[Path, str] = field(default_factory=dict)
    """The ids of the images that are files."""
    missing: dict[Path, str] = field(default_factory=dict)
    splits: set[Split | None] = field(default_factory=set)
    all_implied: bool = True
    texts_with_images: int = 0

    def unpack(self, place: Path, content: bytes) -> None:
        self.packed.add(place)

    def note(self, record: Record) -> None:
        self.splits.add(record.split)
        self.all_implied &= record.split_is_implied
        if not any(record.image in known for known in (self.packed, self.present, self.missing)):
            known = self.present if os.path.isfile(record.image) else self.missing  # noqa: PTH113
            known[record.image] = record.image_id
        self.texts_with_images += record.image not in self.missing

    @property
    def lacks_validation(self) -> bool:
        """The data divides all its images, and none is for validation."""
        return self.splits == {"train", "test"} or (self.splits == {"train"} and not self.all_implied)

    def findings(self) -> list[str]:
        addresses = list(filter(is_web_address, self.missing.values()))
        kinds = {
            "are missing": [name for name in self.missing.values() if not is_web_address(name)],
            "are web addresses, and paragen fetches nothing: save them beside the data, under the file "
            "names in their addresses": addresses,
            "are web addresses; nothing is fetched, and the files of the same names are used": list(
                filter(is_web_address, self.present.values())
            ),
        }
        return [f"{len(ids):,} images {kind} ({some_of(ids, 3)})" for kind, ids in kinds.items() if ids]

    def report(self, left_out: LeftOut) -> None:
        for line in (*self.findings(), *left_out.lines()):
            log.info(f"{line[0].upper()}{line[1:]}")
