"""Where a model runs: ONNX Runtime on the CPU, or PyTorch on any of its devices."""

import logging
import re
import shutil
import sys
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np

from xylem_core.errors import InputError
from xylem_core.inference.card import Card
from xylem_core.inference.model import Model

log = logging.getLogger(__name__)
TORCH_REMEDY = 'Install it with: pip install ".[torch]"'


class Runtime(Protocol):
    """The few array operations that voting needs. Arrays stay on the device between `put` and `fetch`."""

    card: Card
    device: str  # as `open_runtime` takes it
    name: str
    batch_pixels: int

    def put(self, tiles: np.ndarray) -> Any:
        """Move uint8 (batch, 3, H, W) to the device."""

    def run(self, tiles: Any) -> list[Any]:
        """Class probabilities, then context if the model has any."""

    def flip(self, array: Any, axes: tuple[int, ...]) -> Any:
        """Mirror along these axes."""

    def fetch(self, array: Any) -> np.ndarray:
        """Values of 0..255 as uint8 on the host."""


class OnnxRuntime:
    """The `Runtime` for the CPU, which is small and starts fast."""

    device = "cpu"
    name = "the CPU (ONNX Runtime)"
    batch_pixels = 500_000

    def __init__(self, model: Model) -> None:
        self.card, self._session = model.card, model.session

    def put(self, tiles: np.ndarray) -> np.ndarray:
        """The tiles as they are."""
        return tiles  # bytes are cheaper to turn than floats

    def run(self, tiles: np.ndarray) -> list[Any]:
        """Class probabilities, then context if the model has any."""
        return list(self._session.run(None, {"rgb": np.ascontiguousarray(tiles).astype(np.float32)}))

    def flip(self, array: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
        """Mirror along these axes."""
        return np.flip(array, axes)

    def fetch(self, array: np.ndarray) -> np.ndarray:
        """Values of 0..255 as uint8."""
        return array.astype(np.uint8)


def open_runtime(model: Model, device: str = "auto") -> Runtime:
    """`device` is auto, cpu, cuda, cuda:N, mps, or torch-cpu for PyTorch on the CPU."""
    device = choose_device(device)
    if device == "cpu":
        return OnnxRuntime(model)
    require_torch(f"--device {device}")
    from xylem_core.inference.torch_runtime import TorchRuntime

    return TorchRuntime(model, device.removeprefix("torch-"))


def choose_device(device: str) -> str:
    """Check a device's name, and put the best one that is present in place of "auto"."""
    device = device.lower()
    if not re.fullmatch(r"auto|cpu|torch-cpu|mps|cuda(:\d+)?", device):
        raise InputError(f"There is no device '{device}'. Choose auto, cpu, cuda, cuda:N, mps or torch-cpu.")
    if device.endswith("cpu"):
        return device
    # PyTorch takes seconds to import, so it is asked only where a GPU may be.
    nvidia = shutil.which("nvidia-smi") is not None
    if device == "auto" and not (find_spec("torch") and (nvidia or sys.platform == "darwin")):
        if nvidia:
            log.info("This machine has an NVIDIA GPU, which needs PyTorch. %s", TORCH_REMEDY)
        return "cpu"
    require_torch(f"--device {device}")
    import torch

    present = [f"cuda:{index}" for index in range(torch.cuda.device_count() * torch.cuda.is_available())]
    present += ["cuda"] * bool(present) + ["mps"] * torch.backends.mps.is_available()
    if device == "auto":
        if nvidia and not present:
            log.info(
                "PyTorch cannot use this machine's NVIDIA GPU. Install a CUDA build that suits its driver."
            )
        return present[-1] if present else "cpu"
    if device not in present:
        raise InputError(
            f"PyTorch finds no device '{device}' on this machine. Use --device auto or --device cpu."
        )
    return device


def torch_device(device: str) -> str:
    """The same choice, under PyTorch's name for it."""
    return choose_device(device).removeprefix("torch-")


def require_torch(purpose: str) -> None:
    """Refuse `purpose` where PyTorch is not installed."""
    if not all(find_spec(name) for name in ("torch", "onnx")):
        raise InputError(f"{purpose} needs PyTorch. {TORCH_REMEDY}")
