from xylem_core.engine.server import serve

serve()
