"""Training examples, recipes and the training loop."""

import os

# PyTorch's threads otherwise spin while they wait, which makes training ten times slower beside a busy core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
