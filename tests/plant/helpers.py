"""What the tests of the plant's rules share."""

import numpy as np

import diagsim


def plant_of(count, k, part, kind="k_of_n", **keys):
    """So many components of one part, of which k must work."""
    return diagsim.load(
        {
            "parts": {"p": part},
            "components": [{"id": f"c{{1..{count}}}", "part": "p"}],
            "structure": {kind: {"k": k, "of": f"c{{1..{count}}}"}},
            **keys,
        }
    )


def long_run(rates):
    """Each state's share of the time, from the rates of a Markov chain by state and next state."""
    generator = np.array([[own.get(state, 0.0) for state in rates] for own in rates.values()])
    generator -= np.diag(generator.sum(axis=1))
    generator[:, 0] = 1
    return dict(zip(rates, np.linalg.inv(generator)[0], strict=True))
