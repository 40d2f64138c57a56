"""Cross-entropy plus Jaccard distance, over the pixels that count."""

import torch
from torch import Tensor
from torch.nn import functional


def class_loss(logits: Tensor, shares: Tensor, weight: Tensor) -> Tensor:
    """`logits` and the true `shares` are (batch, classes, H, W); `weight` is (batch, 1, H, W).

    The Jaccard index is written with |p - y|. That is the usual one for hard labels, and for a
    pixel that an edge crosses it is best at the true share, which keeps outlines sub-pixel.
    """
    logs = logits.log_softmax(1)
    entropy = -(logs * shares * weight).sum() / weight.sum().clamp(min=1)
    predicted = logs.exp()
    total, apart = ((x * weight).sum((0, 2, 3)) for x in (predicted + shares, (predicted - shares).abs()))
    return entropy + (2 * apart / (total + apart + 1)).mean()


def context_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Of each context plane, in which NaN is unknown."""
    known, truth = ~truth.isnan(), truth.nan_to_num()
    error = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    # Cross-entropy hardly minds a small error in a quantity, such as the cell size.
    error = error + (logits.sigmoid() - truth).abs() * torch.where(truth.frac() > 0, 5, 0)
    # The first plane is wood, and what is not wood is rare.
    error = torch.cat([error[:, :1] * (1.8 - truth[:, :1]), error[:, 1:]], 1)
    return ((error * known).sum((0, 2, 3)) / known.sum((0, 2, 3)).clamp(min=1)).sum()
