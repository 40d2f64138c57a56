"""A model in PyTorch: batched, in half precision on a GPU, and turned and voted on the device."""

import numpy as np
import torch
from torch import Tensor

from xylem_core.errors import InputError
from xylem_core.inference.model import Model
from xylem_core.inference.weights import Probabilities, load_network


class TorchRuntime:
    """The `Runtime` for GPUs. A batch that does not fit in memory is halved."""

    def __init__(self, model: Model, device: str) -> None:
        self.card, self._device = model.card, torch.device(device)
        self.device = "torch-cpu" if device == "cpu" else device
        self._cuda = self._device.type == "cuda"
        self.name = f"{torch.cuda.get_device_name(self._device) if self._cuda else device} (PyTorch)"
        self.batch_pixels = 500_000 if device == "cpu" else 20_000_000
        self._type = torch.float32 if device == "cpu" else torch.float16
        self._network = Probabilities(load_network(model)).requires_grad_(False)
        self._network.to(self._device, self._type, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def put(self, tiles: np.ndarray) -> Tensor:
        """Move the tiles to the device."""
        tensor = torch.from_numpy(tiles)
        return (tensor.pin_memory() if self._cuda else tensor).to(self._device, non_blocking=self._cuda)

    def run(self, tiles: Tensor) -> list[Tensor]:
        """Class probabilities, then context if the model has any."""
        pixels = tiles[:, 0].numel()
        if len(tiles) == 1 or pixels <= self.batch_pixels:
            try:
                return list(self._network(tiles.to(self._type, memory_format=torch.channels_last)))
            except RuntimeError as error:  # MPS has no exception of its own for this
                if "out of memory" not in str(error):
                    raise
                if len(tiles) == 1:
                    raise InputError(
                        "One tile does not fit in the GPU's memory. Use a smaller --tile-size."
                    ) from None
                self.batch_pixels = pixels // 2
        halves = [self.run(half) for half in tiles.chunk(2)]
        return [torch.cat(outputs) for outputs in zip(*halves, strict=True)]

    def flip(self, array: Tensor, axes: tuple[int, ...]) -> Tensor:
        """Mirror along these axes."""
        return array.flip(axes) if axes else array

    def fetch(self, array: Tensor) -> np.ndarray:
        """Values of 0..255 as uint8 on the host."""
        return array.to(torch.uint8).cpu().numpy()
