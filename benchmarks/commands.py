"""What a command costs, from process start to exit."""

import json
import resource
import subprocess
import sys
import time
from typing import NamedTuple

XYLEM = (sys.executable, "-m", "xylem_core", "--quiet")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # peak resident memory


def timed(*command: object) -> Cost:
    """A child inherits its parent's peak memory, so a small process in between starts it: this file."""
    return Cost(*json.loads(subprocess.check_output([sys.executable, __file__, *map(str, command)])))


if __name__ == "__main__":
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, megabytes]))
