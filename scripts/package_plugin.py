"""Build dist/xylem_qgis.zip: the QGIS plugin, with the core and its models for set-up."""

import argparse
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = "xylem_qgis"
LARGEST_UPLOAD = 25_000_000  # bytes, the limit of plugins.qgis.org


def contents() -> Iterator[tuple[Path, Path]]:
    """Each file to pack, with its place inside the plugin's folder."""
    for name in ("metadata.txt", "LICENSE", "README.md", "pyproject.toml"):
        yield ROOT / name, Path(name)
    for tree, base in ((ROOT / "qgis_plugin", ROOT / "qgis_plugin"), (ROOT / "xylem_core", ROOT)):
        for path in sorted(tree.rglob("*")):
            place = path.relative_to(base)
            if path.is_file() and not any(p.startswith((".", "__pycache__")) for p in place.parts):
                yield path, place


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist" / f"{FOLDER}.zip")
    output = parser.parse_args().output
    output.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, place in contents():
            archive.write(path, FOLDER / place)
    size = output.stat().st_size
    if size > LARGEST_UPLOAD:
        output.unlink()
        raise SystemExit(f"The zip has {size:,} bytes; plugins.qgis.org takes {LARGEST_UPLOAD:,}.")
    print(f"{output} ({size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
