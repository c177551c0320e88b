"""Lives and delays, drawn from their distributions as a scenario writes them in hours."""

import math
from statistics import NormalDist


def law(written):
    if isinstance(written, dict):
        return written
    return {"distribution": "fixed", "value": written or 0}


def life_of(keys):
    """The distribution that the keys of a part, a mode or a component give, or None."""
    if "mttf" in keys:
        return {"distribution": "exponential", "mean": keys["mttf"]}
    return keys.get("life")


def draw(rng, written, beyond=0.0):
    """A time, given that it is beyond another."""
    own = law(written)
    kind = own["distribution"]
    if kind == "fixed":
        return own["value"]
    if kind == "exponential":
        return beyond + rng.expovariate(1 / own["mean"])
    if kind == "weibull":
        start = own.get("location", 0)
        hazard = (max(beyond - start, 0) / own["scale"]) ** own["shape"] + rng.expovariate(1)
        return start + own["scale"] * hazard ** (1 / own["shape"])
    ways = {
        "uniform": lambda: rng.uniform(own["low"], own["high"]),
        "gamma": lambda: rng.gammavariate(own["shape"], own["scale"]),
        "lognormal": lambda: own["median"] * math.exp(rng.gauss(0, own["sigma"])),
        "normal": lambda: NormalDist(own["mean"], own["sd"]).inv_cdf(rng.random()),
    }
    while (time := ways[kind]()) <= beyond:
        pass
    return time
