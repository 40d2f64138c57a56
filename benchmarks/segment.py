"""The whole job against the networks of ROXAS AI and of the paper, in one run on one device.

    python benchmarks/segment.py [MEGAPIXELS] [--device cuda]

Xylem is timed from process start to finished file, at full resolution. The baselines are timed on their
networks alone, in plain PyTorch, on a few tiles. Needs the torch extra. Linux and macOS only.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch
from commands import XYLEM, timed

import xylem_core
from xylem_core.inference.model import load_model
from xylem_core.inference.runtimes import open_runtime, torch_device
from xylem_core.inference.threads import cpu_count
from xylem_core.inference.tiling import Tiling, predict_whole
from xylem_core.inference.view import ArrayPixels, View

REPEATS = 3  # the best counts, for the baselines too


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@torch.inference_mode()
def baseline(name: str, encoder: str, tile: int, stride: int, passes: int, batch: int, device: str) -> float:
    """Seconds per megapixel of image."""
    network = smp.create_model(name, encoder, None, classes=3).to(device).eval()
    tiles = torch.rand(batch, 3, tile, tile)
    network(tiles.to(device))
    return best_seconds(lambda: network(tiles.to(device)).cpu()) / batch * passes * 1e6 / stride**2


def mirrored(wood: np.ndarray, height: int, width: int) -> np.ndarray:
    return np.pad(wood, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("megapixels", type=float, nargs="?", default=16)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    torch.set_num_threads(cpu_count())
    device, side = torch_device(given.device), round(1000 * given.megapixels**0.5)
    wood, _ = xylem_core.simulate(seed=12, width=1000, height=1000, porosity="crowded", stain="alcian")

    with tempfile.TemporaryDirectory() as name:
        image, section = Path(name, "wood.jpg"), Path(name, "wood.gpkg")

        def segment(*options: object):
            costs = []
            for _ in range(REPEATS):
                section.unlink(missing_ok=True)
                common = ["-o", section, "--pixel-size", 3, "--device", given.device]
                costs.append(timed(*XYLEM, "segment", image, *common, *options))
            return min(costs, key=lambda cost: cost.seconds)

        cv2.imwrite(str(image), mirrored(wood, 1248, 2210)[..., ::-1])
        small = segment()
        cv2.imwrite(str(image), mirrored(wood, side, side)[..., ::-1])
        peer = baseline("unet", "resnet50", 1024, 800, 1, 1 if device == "cpu" else 8, device)
        costs = {"--no-tta": segment("--no-tta"), "default (TTA)": segment()}
        paper = baseline("fpn", "resnet34", 224, 56, 8, 8 if device == "cpu" else 256, device)
        suggesting = min(
            timed(*XYLEM, "suggest", section, "--device", given.device).seconds for _ in range(2)
        )
        result = xylem_core.read_section(section)

    runtime, view = (
        open_runtime(load_model(), given.device),
        View(ArrayPixels(mirrored(wood, side // 2, side // 2))),
    )
    network = best_seconds(lambda: predict_whole(runtime, view, Tiling(), True)) * 4 / given.megapixels
    scale = result.info.settings.segment.scale
    print(f"{given.megapixels:g} MP, {len(result.vessels):,} vessels, scale {scale:g}, on {runtime.name}.")
    print(f"Peer baseline {peer:.3g} s/MP; paper baseline {paper:.3g} s/MP.\n")
    print(
        "| Job | Seconds | MP/s | Against the peer | Against the paper | Peak memory (MB) |\n"
        + "|---" * 6
        + "|"
    )
    for job, cost in costs.items():
        rate = given.megapixels / cost.seconds
        print(
            f"| {job} | {cost.seconds:.1f} | {rate:.2f} | {peer * rate:.1f}× "
            f"| {paper * rate:.0f}× | {cost.megabytes:.0f} |"
        )
    print(f"\nThe network alone, with TTA: {1 / network:.2f} MP/s.")
    print(f"2210 × 1248 px with TTA: {small.seconds:.1f} s.")
    print(f"Suggesting: {suggesting:.1f} s, {suggesting / costs['default (TTA)'].seconds:.0%} of segmenting.")


if __name__ == "__main__":
    main()
