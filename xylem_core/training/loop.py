"""The training loop: seeded, resumable, on any device."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import nn

from xylem_core.atomic import atomic_path
from xylem_core.detection.cells.classes import UNIT_WEIGHT
from xylem_core.errors import InputError
from xylem_core.progress import Progress
from xylem_core.simulation.rng import Rng
from xylem_core.training.examples import Example, draw_batch
from xylem_core.training.loss import class_loss, context_loss
from xylem_core.training.muon import Muon
from xylem_core.training.schedule import Schedule

CHECKPOINT_SECONDS = 60
WARM_UP = 30  # steps
FREEZE_AFTER = 0.2  # of the run


def fit(
    network: nn.Module,
    draw: Callable[[Rng], Example],
    schedule: Schedule,
    device: str = "cpu",
    checkpoint: Path | None = None,
    progress: Progress | None = None,
) -> list[float]:
    """Train `network` in place, going on from `checkpoint` if that exists. Gives each step's loss."""
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = _optimisers(network, schedule)
    losses: list[float] = []
    spent = 0.0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        if saved["schedule"] != asdict(schedule):
            raise InputError(f"{checkpoint} is from a run with other settings. Repeat those, or delete it.")
        for part, state in zip([network, *optimisers], saved["states"], strict=True):
            part.load_state_dict(state)  # type: ignore[attr-defined]
        losses, spent = saved["losses"], saved["seconds"]
    saved_at = time.monotonic()
    start = saved_at - spent

    def share_done() -> float:
        return max(
            len(losses) / schedule.steps, (time.monotonic() - start) / 60 / (schedule.minutes or math.inf)
        )

    while (done := share_done()) < 1:
        pace = 1 if schedule.plain_adam else min((len(losses) + 1) / WARM_UP, 1, (1 - done) / 0.6 + 0.01)
        settled = not schedule.plain_adam and done > FREEZE_AFTER and len(losses) > WARM_UP
        if settled or schedule.keep_statistics:
            _freeze_statistics(network)
        rng = Rng([schedule.seed, len(losses)])
        torch.manual_seed(int(rng.integers(2**31)))
        crop = schedule.small_crop if schedule.small_crop and len(losses) % 2 else schedule.crop
        examples = [draw(rng) for _ in range(schedule.batch * schedule.crop**2 // crop**2)]
        batch = draw_batch(rng, examples, crop, schedule.recolour)
        network.zero_grad()
        loss = _loss(network, batch, device, schedule.context_weight)
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate * pace
            optimiser.step()
        losses.append(loss.item())
        if progress:
            progress("Training", done)
        if checkpoint and (time.monotonic() > saved_at + CHECKPOINT_SECONDS or share_done() >= 1):
            saved_at = time.monotonic()
            states = [network.state_dict(), *(optimiser.state_dict() for optimiser in optimisers)]
            with atomic_path(checkpoint) as temporary:
                torch.save({"schedule": asdict(schedule), "states": states, "losses": losses,
                            "seconds": saved_at - start}, temporary)  # fmt: skip
    network.eval()
    return losses


def _freeze_statistics(network: nn.Module) -> None:
    """A few crops of unlike stains are a poor sample to normalise by, yet the network would rely on it."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()


def _loss(network: nn.Module, batch: list[np.ndarray], device: str, context_weight: float) -> torch.Tensor:
    pictures, classes, weight, context = (
        torch.from_numpy(a).to(device).permute(0, 3, 1, 2).float() for a in batch
    )
    # Without native bfloat16 a CPU emulates it, which is slower than float32.
    native = device.startswith("cuda") or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(torch.device(device).type, torch.bfloat16, enabled=native and device != "mps"):
        logits, *extra = network(pictures)
    shares, weight = classes.contiguous() / 255, weight.contiguous() / UNIT_WEIGHT
    loss = class_loss(logits.contiguous().float(), shares, weight)
    if not extra:
        return loss
    # An older model has only the first of the context planes.
    return loss + context_weight * context_loss(extra[0].float(), context[:, : extra[0].shape[1]])


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    if schedule.plain_adam:
        return [torch.optim.Adam(network.parameters())]
    hidden = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) >= 16]
    rest = [p for p in network.parameters() if all(p is not kernel for kernel in hidden)]
    return [Muon(hidden), torch.optim.AdamW(rest, weight_decay=0, fused=True)]
