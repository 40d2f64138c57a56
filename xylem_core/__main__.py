"""Start the command."""

from xylem_core.cli import main

if __name__ == "__main__":
    main()
