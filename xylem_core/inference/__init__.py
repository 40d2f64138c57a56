"""Arrays in, probabilities out. Nothing here imports GDAL, so it runs on a bare GPU node."""
