"""Water transport through a lumen, taken as the ellipse of the same area and aspect."""

import numpy as np

VISCOSITY = 1.002e-9  # MPa s, of water at 20 °C


def semi_axes(area: np.ndarray, aspect: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The long and the short semi-axis of an ellipse, in the unit of the area's root."""
    return np.sqrt(area * aspect / np.pi), np.sqrt(area / aspect / np.pi)


def chord(area: np.ndarray, aspect: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """The length of a chord through an ellipse's centre.

    Parameters
    ----------
    area, aspect
        Of the ellipse. An area in µm² gives a length in µm.
    angle
        Between the chord and the major axis, in radians.

    Returns
    -------
    ndarray
        The lengths.

    Examples
    --------
    >>> float(chord(np.pi * 2, 2, 0))
    4.0
    """
    a, b = semi_axes(area, aspect)
    return 2 * a * b / np.hypot(b * np.cos(angle), a * np.sin(angle))


def hydraulic_columns(area_um2: np.ndarray, aspect: np.ndarray) -> dict[str, np.ndarray]:
    """The flow of water at 20 °C through elliptical lumina, by Poiseuille's law.

    Parameters
    ----------
    area_um2
        Lumen area in µm².
    aspect
        Major axis over minor axis.

    Returns
    -------
    dict of arrays
        The hydraulic diameter `dh_um` in µm, and the conductivity in m⁴ MPa⁻¹ s⁻¹: `kh` exactly, and
        `kh_roxas` as ROXAS approximates it.

    Examples
    --------
    >>> round(float(hydraulic_columns(np.array(np.pi * 50**2), np.array(1.0))["dh_um"]), 9)
    100.0
    """
    area = area_um2 * 1e-12
    a, b = semi_axes(area, aspect)
    perimeter = np.pi * (3 * (a + b) - np.sqrt((3 * a + b) * (a + 3 * b)))  # Ramanujan's
    shape_factor = 4 / (1 + np.sqrt(1 - (1 - aspect**-2) ** 2))
    return {
        "dh_um": 1e6 * np.sqrt(8 * a**2 * b**2 / (a**2 + b**2)),
        "kh": np.pi * a**3 * b**3 / (4 * VISCOSITY * (a**2 + b**2)),
        "kh_roxas": area * (area / perimeter) ** 2 / (VISCOSITY * shape_factor),
    }
