"""The loss over a training run, as a table and a chart."""

from pathlib import Path

import pandas
from matplotlib.figure import Figure

from xylem_core.atomic import atomic_path


def write_curves(losses: dict[str, list[float]], model: Path) -> None:
    """NAME_loss.csv and NAME_loss.png beside the model, with one curve for each run."""
    table = pandas.DataFrame({run: pandas.Series(values) for run, values in losses.items()}).rename_axis(
        "step"
    )
    figure = Figure(figsize=(7, 4), layout="constrained")
    table.rolling(1 + len(table) // 50, min_periods=1).mean().plot(
        ax=figure.subplots(), ylabel="training loss"
    )
    with atomic_path(model.with_name(f"{model.stem}_loss.csv")) as temporary:
        table.to_csv(temporary)
    with atomic_path(model.with_name(f"{model.stem}_loss.png")) as temporary:
        figure.savefig(temporary)
