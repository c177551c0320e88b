"""Made-up lives, and their likelihood worked out plainly with SciPy's distributions."""

import numpy as np
from scipy import optimize, stats

from diagsim.lives.data import LifeData

SHAPED = ["weibull", "lognormal", "gamma"]
SCIPY = {"weibull": stats.weibull_min, "lognormal": stats.lognorm, "gamma": stats.gamma}


def shape_and_scale(fit):
    """A fit's estimates, as SciPy takes them."""
    found = {name: estimate.mean for name, estimate in fit.parameters.items()}
    if fit.distribution == "lognormal":
        return found["sigma"], np.exp(found["mu"])
    return found.get("shape", 1.0), found["scale"]


def log_likelihood(data, distribution, shape, scale):
    law = SCIPY.get(distribution, stats.weibull_min)
    with np.errstate(all="ignore"):
        surviving = law.sf(data.time, shape, scale=scale)
        within = law.sf(np.fmax(data.after, data.entry), shape, scale=scale) - surviving
        failing = np.where(np.isnan(data.after), law.pdf(data.time, shape, scale=scale), within)
        rows = np.where(data.failed, failing, surviving) / law.sf(data.entry, shape, scale=scale)
        total = data.count @ np.log(rows)
    return total if np.isfinite(total) else -1e300


def climb(function, start):
    """The greatest value near a start, by a method that uses no derivatives."""
    return -optimize.minimize(lambda x: -function(x), start, method="Powell", tol=1e-10).fun


def censored(seed, units=200, shape=2.0, until=900.0, distribution="weibull"):
    """Lives of scale 1,000, watched from new until one age."""
    lives = SCIPY[distribution].rvs(shape, scale=1000, size=units, random_state=seed)
    return LifeData.of(np.minimum(lives, until), lives <= until)


def messy(seed, units=120):
    """Every kind of row at once: exact, surviving, left, interval, late and counted."""
    random = np.random.default_rng(seed)
    lives = 1000 * random.weibull(2, units)
    entry = random.uniform(0, 400, units) * (random.random(units) < 0.3)
    lives, entry = lives[lives > entry], entry[lives > entry]
    until = entry + random.uniform(200, 1500, len(lives))
    failed, inspected = lives < until, random.random(len(lives)) < 0.4
    time = np.where(failed, np.where(inspected, np.ceil(lives / 300) * 300, lives), until)
    after = np.where(inspected, time - 300, np.nan)
    return LifeData.of(
        time, failed, after=after, entry=entry, count=random.integers(1, 4, len(time))
    )


def grouped(*parts):
    """Exact and surviving lives, as groups named from 0."""
    return LifeData.of(
        np.concatenate([part.time for part in parts]),
        np.concatenate([part.failed for part in parts]),
        count=np.concatenate([part.count for part in parts]),
        group=np.repeat(np.arange(len(parts)), [len(part.time) for part in parts]),
        group_names=list(map(str, range(len(parts)))),
    )
