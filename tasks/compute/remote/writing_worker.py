"""Writing paragraphs on a node: the generate stage's, or those about a part of a user's images."""

import json
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paragen.tasks.compute.remote.order import Order, part_file
from paragen.tasks.compute.remote.shipping import RESULT, received, received_inputs, send_result
from paragen.tasks.compute.remote.storage import Storage
from paragen_core.errors import UserError

if TYPE_CHECKING:
    from paragen_core.serving.describer import Describer

DECODING, MODEL = "decoding.json", "model"


def generate_on_node(order: Order) -> None:
    from paragen_core.config.family import section_of
    from paragen_core.stages.generate import write_outputs
    from paragen_core.stages.outputs import Outputs

    with received_inputs(order, "generate") as root:
        decoding = write_outputs(section_of("generate", order.details), Outputs(root))
        send_result(order, Outputs(root)["generate"])
        (Storage.of_job(order) / DECODING).write(json.dumps(decoding).encode())


class DescribingParts:
    """An actor of Ray Data's, which is given the numbers of parts. It loads the model once."""

    def __init__(self, order: Order) -> None:
        self._order, self._name = order, uuid.uuid4().hex
        self._describer: Describer | None = None

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        for number in batch["id"]:
            try:
                result: dict[str, Any] = {"outcomes": self._describe(int(number))}
            except UserError as error:
                result = {"error": str(error)}
            (Storage.of_job(self._order) / RESULT / part_file(number)).write(json.dumps(result).encode())
        return batch

    def _describe(self, number: int) -> list[dict[str, Any] | str]:
        """An image's fault is a text, which calls the image by its digest."""
        order, stars = self._order, self._order.details["stars"]
        images = json.loads((Storage.of_job(order) / part_file(number)).read() or b"")
        index = {digest: digest for digest, _ in images}
        # The model's files are there for every part, since some networks are loaded on first use.
        with (
            received_inputs(order, self._name) as root,
            received(Storage.of(order), index, f"{order.id}-{self._name}-images") as folder,
        ):
            describer = self._describer = self._describer or _load(root)
            describer.check_rating(stars)
            ratings = [stars or (own if describer.reads_stars else None) for _, own in images]
            if fault := next((rating for rating in ratings if isinstance(rating, str)), None):
                raise UserError(fault)
            rated = zip((folder / digest for digest, _ in images), ratings, strict=True)
            return [
                str(one).replace(f"{folder}/", "") if isinstance(one, UserError) else asdict(one)
                for one in describer.describe_rated(rated, **order.details["options"])
            ]


def _load(root: Path) -> "Describer":
    from paragen_core.serving.describer import Describer
    from paragen_core.serving.zero_shot import zero_shot
    from paragen_core.stages.inputs import NETWORKS

    networks = root / NETWORKS
    return Describer.load(root / MODEL, networks) if (root / MODEL).exists() else zero_shot(networks)
