"""Run the experiments of every bundled scenario, or of the files named.

Options are `diagsim run`'s.
"""

import sys
from pathlib import Path

from diagsim.cli.main import main

if __name__ == "__main__":
    arguments = sys.argv[1:]
    if not any(Path(word).suffix.lower() in (".yaml", ".yml") for word in arguments):
        arguments += map(str, sorted((Path(__file__).parent / "scenarios").glob("*.yaml")))
    main(["run", *arguments])
