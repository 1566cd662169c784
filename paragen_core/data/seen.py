"""Which of today's pictures an earlier model was trained on."""

from pathlib import Path

import pyarrow.parquet as pq

from paragen_core.data.looks import lookalikes
from paragen_core.data.prepared import Prepared
from paragen_core.data.records import Split


def trained_on(record: Path, prepared: Prepared, split: Split = "val") -> set[str]:
    """The ids in `split` whose picture is in `record`, also retagged, encoded again or resized.

    `record` is the earlier run's `Prepared.training_pictures`. Its table of texts does too, for exact files.
    """
    earlier = pq.read_table(record, filters=[("split", "=", "train")])
    files = set(earlier["digest"].to_pylist())
    looks = list(filter(None, earlier["look"].to_pylist())) if "look" in earlier.column_names else []
    today, ids = prepared.looks(split), {text.image_id: text.digest for text in prepared.texts(split)}
    digests = list(today)
    files |= {digests[place] for place, _ in lookalikes(list(today.values()), looks)}
    return {image_id for image_id, digest in ids.items() if digest in files}
