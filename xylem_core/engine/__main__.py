"""Start the engine."""

from xylem_core.engine.server import serve

if __name__ == "__main__":
    serve()
