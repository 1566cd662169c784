"""Where tensors are computed."""

from contextlib import suppress

import torch


def best_device() -> torch.device:
    """A card counts only if torch can compute on it: a build may have no kernels for one that it sees."""
    with suppress(RuntimeError):
        if torch.cuda.is_available() and torch.ones(1, device="cuda").add(1).item():
            return use_gpu(torch.device("cuda"))
    return torch.device("cpu")


def use_gpu(device: torch.device) -> torch.device:
    """Lets float32 products use the tensor cores (TF32), as cuDNN's layers do anyway."""
    torch.set_float32_matmul_precision("high")
    return device


def sent(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """`tensor.to(device)`, without making the host wait for all that the GPU has yet to do."""
    pinned = tensor.pin_memory() if tensor.is_cpu and device.type == "cuda" else tensor
    return pinned.to(device, non_blocking=tensor.is_cpu)


def precision_named(name: str, device: torch.device) -> torch.dtype:
    return best_precision(device) if name == "auto" else getattr(torch, name)


def best_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return torch.bfloat16 if native else torch.float32
