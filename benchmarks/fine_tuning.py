"""Does fine-tuning on one corrected region mend the rest of a specimen that the default model gets wrong?

    python benchmarks/fine_tuning.py [MINUTES]

The specimen is simulated, with a fault that the default model has not met: a third of its vessels are filled
with dark gum. Its left third is the corrected region, and the rest is scored.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import shapely

import xylem_core
from xylem_core.evaluation.rasters import rasterize_labels
from xylem_core.inference.view import ArrayPixels, View
from xylem_core.schema.coordinates import to_pixels

PIXEL_SIZE = 3


def main(minutes: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        image, section, model = (Path(name, file) for file in ("wood.png", "wood_truth.gpkg", "tuned.onnx"))
        picture, truth = xylem_core.simulate(
            image, seed=12, width=1500, height=700, porosity="diffuse", stain="astra"
        )
        clogged = to_pixels(truth.vessels.geometry.to_numpy()[::3], PIXEL_SIZE)
        gum = cv2.GaussianBlur(
            np.float32(rasterize_labels(clogged, View(ArrayPixels(picture))) > 0), (0, 0), 0.7
        )[..., None]
        cv2.imwrite(str(image), (picture * (1 - gum * (0.45, 0.65, 0.8))).astype(np.uint8)[..., ::-1])

        xylem_core.relink_image(section, image, force=True)

        def review(left: float, right: float) -> None:
            area = truth.reviewed.set_geometry([shapely.box(left, -2.1, right, 0)])
            xylem_core.update_section(section, {"reviewed": area})

        review(0, 1.5)
        xylem_core.fine_tune(section, model, minutes)
        review(1.5, 4.5)
        for title, path in (("Before", None), ("After", model)):
            scores = xylem_core.evaluate(section, model=path, least_width=6).pooled
            print(
                f"{title}: {scores['errors']} errors among {scores['vessels']} vessels, F1 {scores['f1']:.3f}"
            )


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 5)
