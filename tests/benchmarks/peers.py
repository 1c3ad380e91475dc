"""Times geomdsl beside Cadabra, FORM, Maxima and an import of SymPy, each as a whole process.

Usage: python tests/benchmarks/peers.py [JOB]...

The peers come from `pip install form-bin cadabra2 sympy` and from Debian's `maxima` and
`maxima-share`. If their Python environment is not this one, set PEERS to its bin folder.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
OWN = Path(sys.executable).parent
PEERS = Path(os.environ.get("PEERS", OWN))
ROUNDS, PATIENCE = 5, 30


def form(program, size):
    return [PEERS / "form", "-q", "-t", tempfile.gettempdir(), "-d", f"SIZE={size}", HERE / "peers" / program]


def maxima(call):
    return ["maxima", "--very-quiet", f'--batch-string=batchload("{HERE}/peers/curvature.mac")$ {call}$']


JOBS = {
    "paper": ("importing SymPy", [PEERS / "python", "-c", "import sympy; print('RESULT')"]),
    "bianchi": ("Cadabra", [PEERS / "python", HERE / "peers" / "bianchi.py"]),
    "laplacian": ("FORM", form("laplacian.frm", 4)),
    "wick": ("FORM", form("wick.frm", 8)),
    "kerr": ("Maxima", maxima("kerr()")),
    "normal": ("Maxima", maxima("normal(3)")),
    "dirichlet": ("Maxima", maxima("dirichlet(6)")),
}


def timed(command):
    """Seconds, peak megabytes and output. A command that outlasts our patience has no output."""
    start = time.perf_counter()
    limited = ["timeout", str(PATIENCE), *command]
    with subprocess.Popen(limited, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 124):
        sys.exit(f"{command[0]} failed with status {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, None if process.returncode else output


def compare(job):
    name, peer = JOBS[job]
    ours, theirs = [], []
    while len(ours) < ROUNDS:
        ours.append(timed([OWN / "geomdsl", "check", "--json", HERE / "jobs" / f"{job}.geo"]))
        assert json.loads(ours[-1][2])["results"]
        if not theirs or theirs[-1][2] is not None:
            theirs.append(timed(peer))
            assert theirs[-1][2] is None or "RESULT" in theirs[-1][2], f"{name} gave no result"
    mine, other = (statistics.median(run[0] for run in runs) for runs in (ours, theirs))
    over = "over " * (theirs[-1][2] is None)
    memory = max(run[1] for run in ours)
    cells = [
        job,
        f"{mine:.2f} s",
        f"{memory:.0f} MB",
        name,
        f"{over}{other:.2f} s",
        f"{over}{other / mine:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Job | geomdsl | Memory | Peer | Its time | Ratio |\n|---|---|---|---|---|---|")
    for job in sys.argv[1:] or JOBS:
        print(compare(job), flush=True)
