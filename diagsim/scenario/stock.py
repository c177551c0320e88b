"""Giving a scenario another stock."""

from collections.abc import Mapping
from dataclasses import replace

from diagsim.common.errors import InputError, quote, unknown
from diagsim.scenario import limits
from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, Stock, stock_of


def with_stock(scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
    """The scenario with the stock that a user asks for, by `PART` or `PART@SITE`."""
    return restocked(scenario, read_stock(scenario, changes))


def read_stock(scenario: Scenario, given: Mapping[str, object]) -> dict[Shelf, int | None]:
    """Check the shelves that a user names, and their units."""
    shelves = {str(shelf): shelf for shelf in stock_of(scenario)} if given else {}
    stock = {}
    for name, value in given.items():
        if name not in shelves:
            raise InputError(f"stock: {unknown('part', name, shelves)}")
        shelf = shelves[name]
        stock[shelf] = units = _units(name, value)
        if shelf.site is not None:
            if units is None:
                raise InputError(f"stock of {quote(name)}: a site's stock must be a number.")
        elif units is not None and not scenario.parts[shelf.part].can_be_limited:
            raise InputError(
                f"stock of {quote(name)}: a limited stock needs either `turnaround` or "
                f"`discard: true`. Add one to the part in {scenario.path}."
            )
    return stock


def restocked(scenario: Scenario, changes: Stock) -> Scenario:
    """The scenario with these units on these shelves. It checks nothing, so it is quick."""
    if not changes:
        return scenario
    parts = dict(scenario.parts)
    by_site: dict[str, dict[str, int]] = {}
    for shelf, units in changes.items():
        if shelf.site is not None:
            by_site.setdefault(shelf.site, {})[shelf.part] = units or 0
        elif units != parts[shelf.part].stock:
            parts[shelf.part] = replace(parts[shelf.part], stock=units)
    sites = tuple(
        replace(site, stock={**site.stock, **by_site[site.name]}) if site.name in by_site else site
        for site in scenario.sites
    )
    return replace(scenario, parts=parts, sites=sites)


def _units(shelf: str, given: object) -> int | None:
    """Read the number of spares that a user gives for a shelf. None is unlimited."""
    if given is None or str(given).lower() == "unlimited":
        return None
    text = str(given).removesuffix(".0")
    if not (text.isascii() and text.isdigit() and len(text) < 9 and int(text) <= limits.STOCK):
        raise InputError(
            f"stock of {quote(shelf)}: must be a whole number from 0 to {limits.STOCK:,}, "
            f"or `unlimited`, not {quote(given)}."
        )
    return int(text)
