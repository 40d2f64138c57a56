"""The PyTorch networks. Each takes RGB in 0..255 and gives class logits, and perhaps coarse context."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from xylem_core.inference.card import Card


def build_network(card: Card, pretrained: bool = False) -> nn.Module:
    """The network that a card describes. `pretrained` downloads a published one's ImageNet encoder."""
    if card.architecture == "slim":
        return Slim(card)
    return Published(card, pretrained)


def _convolve(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _convolve(width, width), _convolve(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + x).relu_()


class _Normalised(nn.Module):
    def __init__(self, card: Card) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.tensor(card.mean).view(1, 3, 1, 1), persistent=False)
        self.std = nn.Buffer(torch.tensor(card.std).view(1, 3, 1, 1), persistent=False)

    def normalise(self, rgb: Tensor) -> Tensor:
        return (rgb - self.mean) / self.std


class Slim(_Normalised):
    """A U-Net built for CPUs: additive skips, and no convolution at full resolution.

    Even kernels halve the resolution without shifting it.
    """

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        widths = card.widths
        self.down = nn.ModuleList(
            nn.Sequential(
                _convolve(before, width, 4 if level < 2 else 2, 2),
                nn.ReLU(inplace=True),
                _Residual(width) if level else nn.Identity(),
            )
            for level, (before, width) in enumerate(pairwise([3, *widths]))
        )
        self.narrow = nn.ModuleList(nn.Conv2d(wide, width, 1, bias=False) for width, wide in pairwise(widths))
        self.up = nn.ModuleList(_convolve(width, width) for width in widths[:-1])
        self.classes = nn.Conv2d(widths[0], 4 * len(card.classes), 3, padding=1)
        self.context = nn.Conv2d(widths[2], len(card.context), 1) if card.context else None

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        """Class logits at full resolution, then any context at an eighth of it."""
        x, skips = self.normalise(rgb), []
        for stage in self.down:
            skips.append(x := stage(x))
        context = []
        for level in reversed(range(len(self.up))):
            x = functional.interpolate(self.narrow[level](x), scale_factor=2.0) + skips[level]
            x = self.up[level](x).relu_()
            if level == 2 and self.context:
                context.append(self.context(x))
        return functional.pixel_shuffle(self.classes(x), 2), *context


class Published(_Normalised):
    """U-Net, LinkNet or FPN from segmentation-models-pytorch."""

    def __init__(self, card: Card, pretrained: bool) -> None:
        super().__init__(card)
        import segmentation_models_pytorch as smp

        weights = True if pretrained else None
        self.network = smp.create_model(card.architecture, card.encoder, weights, classes=len(card.classes))

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        """Class logits at full resolution."""
        return (self.network(self.normalise(rgb)),)
