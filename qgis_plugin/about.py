"""Where the plugin's files are, and its version."""

from configparser import ConfigParser
from pathlib import Path

from qgis.core import QgsApplication

_HERE = Path(__file__).resolve().parent
ICON = str(_HERE / "icon.svg")
# The zip holds metadata.txt and the core inside the plugin; a checkout holds them beside it.
ROOT = _HERE if (_HERE / "metadata.txt").exists() else _HERE.parent

_metadata = ConfigParser()
_metadata.read(ROOT / "metadata.txt", encoding="utf-8")
VERSION = _metadata["general"]["version"]


def private_folder(name: str) -> Path:
    """A folder of the plugin's in the QGIS profile, which upgrading the plugin leaves alone."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "xylem" / name
