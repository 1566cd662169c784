"""Whether there is a GPU is for torch to say. Ray counts Apple's, and any card that the driver lists."""

import subprocess
import sys


def count_here() -> int:
    import torch

    from paragen_core.devices import best_device

    return torch.cuda.device_count() if best_device().type == "cuda" else 0


def usable_gpus() -> int:
    """Asked in another process, which spares this one torch's memory and holds on to no GPU."""
    probe = [sys.executable, "-P", "-c", f"from {__name__} import count_here; print(count_here())"]
    return int(subprocess.run(probe, capture_output=True, check=True).stdout.split()[-1])
