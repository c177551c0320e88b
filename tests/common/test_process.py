import subprocess
import sys

from tests.helpers import SCENARIOS

SCRIPT = """
import gc, logging, os, random, signal, sys, warnings
import matplotlib, numba, numpy as np, pandas, scipy.special

def state():
    return {
        "environment": dict(os.environ),
        "path": list(sys.path),
        "streams and hook": (sys.stdout, sys.stderr, sys.excepthook),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "warnings": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "collector": gc.get_threshold(),
        "random": (random.getstate(), np.random.get_state()[1].tolist()),
        "numpy": np.geterr(),
        "numba": numba.config.CACHE_DIR,
        "matplotlib": {k: matplotlib.rcParams[k] for k in matplotlib.rcParams if k != "backend"},
    }

before = state()
import diagsim
result = diagsim.simulate(sys.argv[1], runs=2)
repr(result), result._repr_html_(), result.plot().rendered("png")
print([name for name, value in state().items() if value != before[name]])
"""


def test_importing_and_calling_diagsim_changes_nothing_in_the_process():
    changed = subprocess.check_output([sys.executable, "-c", SCRIPT, SCENARIOS / "radio_link.yaml"])
    assert changed.strip() == b"[]"
