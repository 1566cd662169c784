"""Features that stay on the GPU, where reading a batch from disk takes longer than learning from it."""

import torch

from paragen_core.devices import sent
from paragen_core.features.store import Encoded, FeatureStore

_SHARE_OF_MEMORY = 0.25


class ResidentFeatures:
    """Keeps the tensor `name` of each image that is read, while there is room. A CPU keeps none."""

    def __init__(self, store: FeatureStore, name: str) -> None:
        self._store, self._name, self._bytes = store, name, 0
        self._kept: dict[str, Encoded] = {}

    def on(self, device: torch.device, digest: str) -> Encoded:
        if device.type != "cuda":
            return self._store[digest]
        if digest in self._kept:
            return self._kept[digest]
        # Cloned, so that no file stays mapped.
        encoded = {
            name: sent(tensor, device) if name == self._name else tensor.clone()
            for name, tensor in self._store[digest].items()
        }
        if self._bytes < _SHARE_OF_MEMORY * torch.cuda.get_device_properties(device).total_memory:
            self._kept[digest] = encoded
            self._bytes += encoded[self._name].nbytes
        return encoded
