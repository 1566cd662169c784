"""The earlier stages' outputs, as a family takes them."""

from paragen_core.data.prepared import Prepared
from paragen_core.families.base import Inputs
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.store import FeatureStore
from paragen_core.stages.outputs import Outputs

NETWORKS = "networks"
"""On a cluster's node, this folder beside the outputs holds each pretrained network, by role."""


def encoder_spec(outputs: Outputs) -> EncoderSpec | None:
    def located(role: str, name: str) -> str:
        """Workers run in another folder than the project's."""
        folders = outputs.root / NETWORKS / role, outputs.root / name
        return next((str(folder) for folder in folders if folder.is_dir()), name)

    stored = outputs.manifest("extract").summary["extractor"]
    return EncoderSpec.model_validate(stored).renamed(located) if stored else None


def inputs_after(stage: str, outputs: Outputs) -> Inputs:
    features = FeatureStore(outputs["extract"])
    return Inputs(Prepared(outputs["prepare"]), features, encoder_spec(outputs), outputs[stage])
