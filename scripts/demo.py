"""Install Xylem into .venv, and analyse the simulated samples into demo_output/."""

from environment import ROOT, install, run

SAMPLES = {"diffuse_porous": 2.5, "ring_porous": 3.6, "branch_disc": 3.6}  # µm per pixel


def main() -> None:
    python = install()
    for name, pixel_size in SAMPLES.items():
        section = f"demo_output/{name}.gpkg"
        command = ["analyze", f"data_samples/{name}.jpg", "--pixel-size", str(pixel_size), "-o", section]
        command += ["--accept-suggestions", "--last-year", "2024", "--overwrite"]
        command += [] if name == "branch_disc" else ["--pith", "left"]
        print("\n$ xylem", *command, flush=True)
        run(python, "-m", "xylem_core", *command)
    print(f"\nOpen the .html reports of {ROOT / 'demo_output'} in a browser, or the .gpkg files in QGIS.")
    print(f"For your own images, the command is {python.with_stem('xylem')}")


if __name__ == "__main__":
    main()
