"""`diagsim.optimize`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

from diagsim.api.load import ScenarioSource, as_scenario
from diagsim.api.result import Result
from diagsim.common.errors import InputError
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, PathLike, check_output
from diagsim.common.options import option
from diagsim.common.summary import Summary
from diagsim.common.workers import start_workers
from diagsim.report.summaries.optimum import summary
from diagsim.scenario.model import Scenario
from diagsim.spares.advice import Advice, Purchase, advise, check_question

if TYPE_CHECKING:
    from diagsim.report.style import Figure


@dataclass(frozen=True, repr=False)
class Optimum(Advice, Result):
    """The frontier of cost against availability, and the best stock for a budget or a target.

    Attributes
    ----------
    name : str
        The scenario's name.
    method : {"exact", "simulation"}
        Where the availabilities come from.
    seed : int
        The seed of the histories.
    budget, target : float or None
        The question that was asked.
    aim : {"availability", "production"}
        What the frontier and the question are about.
    frontier : list of Design
        The stocks that no cheaper one matches, by rising cost.
    best : Design or None
        The answer. It is None without a question or a `downtime_cost`, or where no stock answers.
    today : Design
        The scenario's own stock.
    shopping_list : dict of str to int
        The units to add to each limited shelf to get from `today` to `best`. A negative number is
        a surplus.
    preventive : dict of str to PlannedReplacement
        For each part whose age was searched, the best one. The frontier is that at these ages.
    saving : Estimate or None
        How much less `best` costs in all than `today`, where both have a `total_cost`.
    ceiling : Ceiling or None
        Where the target is out of reach, what ample stock would give.
    search_histories : int
        How many histories the search took, without those for the figures reported.
    kept : list of str
        The parts whose stock is not searched.
    assumptions : list of str
        The defaults that flatter the result.
    """

    @property
    def table(self) -> pd.DataFrame:
        """The frontier, with a column for each shelf."""
        return pd.DataFrame(
            {
                "cost": design.cost,
                **design.availability.columns("availability"),
                **(
                    design.production.columns("production", "production_")
                    if design.production
                    else {}
                ),
                **({"workbenches": design.workbenches} if design.workbenches else {}),
                **{
                    f"stock_{shelf}": units
                    for shelf, units in design.stock.items()
                    if units is not None
                },
            }
            for design in self.frontier
        )

    @property
    def shopping_table(self) -> pd.DataFrame:
        """The shopping list, with each item's part, site, units today and at best, and cost."""
        return pd.DataFrame(self.purchases, columns=Purchase._fields).astype({"today": "Int64"})

    def summary(self) -> Summary:
        return summary(self)

    def plot(self) -> Figure:
        """The frontier, with today's stock and the best one."""
        from diagsim.report.charts import advice

        return advice(self)


def optimize(
    scenario: ScenarioSource,
    *,
    budget: float | None = None,
    target: float | None = None,
    aim: Literal["availability", "production"] = "availability",
    preventive: str | Sequence[str] = (),
    effort: float = 1.0,
    seed: int = DEFAULT_SEED,
    out: PathLike | None = None,
    shopping_list: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Optimum:
    """Find the frontier of cost against availability, and the best stock for a budget or a target.

    Parameters
    ----------
    scenario : Scenario, mapping or path
        The equipment. The stock of each part with a `cost` is searched.
    budget : float, optional
        The most that the whole stock may cost.
    target : float, optional
        The least availability to reach, such as 0.999. Give this or `budget`, not both.
        With neither, and a `downtime_cost`, the best stock is that of the least total cost.
    aim : {"availability", "production"}, default "availability"
        What the stock is to raise, and what `target` is a share of. Production needs a `demand`.
    preventive : str or sequence of str
        Parts whose age of preventive replacement is searched too, for the least total cost. Each
        needs the key `preventive`, and the scenario a `downtime_cost` unless there is a `target`.
    effort : float, default 1
        Scales how much is simulated, where the exact model does not apply.
    seed : int, default 1
        The seed of every random draw.
    out : path, optional
        A file for the frontier: a table or a picture.
    shopping_list : path, optional
        A file for the shopping list, as a table. It needs a question, or a `downtime_cost`.
    workers : int, optional
        How many threads simulate. The default is one for each core.
    cluster : str, optional
        The address of a Dask scheduler whose workers simulate instead.

    Returns
    -------
    Optimum

    Examples
    --------
    >>> import diagsim
    >>> station = diagsim.example("pumping_station").files[0]
    >>> diagsim.optimize(station, budget=3000, effort=0.01).best.stock["controller"]
    1
    """
    scenario = as_scenario(scenario)
    check_question(budget, target, effort)
    path = check_output(out, suffixes=TABLE_SUFFIXES + PICTURE_SUFFIXES, inputs=scenario.inputs)
    list_path = check_output(shopping_list, suffixes=TABLE_SUFFIXES, inputs=scenario.inputs)
    has_price = scenario.downtime_cost is not None and aim == "availability"
    if list_path and budget is None and target is None and not has_price:
        raise InputError(
            f"{option('shopping_list')} needs a best stock. Give {option('budget')} or "
            f"{option('target')}, or aim at availability with a `downtime_cost`."
        )
    if path and list_path and path.resolve() == list_path.resolve():
        raise InputError(f"{option('out')} and {option('shopping_list')} need a file each.")
    with start_workers(workers, cluster) as started:
        advice = advise(
            scenario,
            budget=budget,
            target=target,
            aim=aim,
            preventive=_parts_named(scenario, preventive),
            effort=effort,
            seed=seed,
            workers=started,
        )
    result = Optimum(**vars(advice))
    if path:
        result._save(path, lambda: result.table)
    if list_path:
        result._save(list_path, lambda: result.shopping_table)
    return result


def _parts_named(scenario: Scenario, given: str | Sequence[str]) -> list[str]:
    """Text is one part's name, or several with commas between them."""
    if isinstance(given, str):
        given = [given] if given in scenario.parts else [name.strip() for name in given.split(",")]
    return list(dict.fromkeys(filter(None, map(str, given))))
