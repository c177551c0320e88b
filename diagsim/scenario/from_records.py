"""What a scenario's `records` say: who is in service, how old each unit is, and parts' lives."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import TypeVar

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError, listing, quote
from diagsim.common.options import spelled
from diagsim.lives.competing import CompetingLives
from diagsim.lives.reading import RecordedLives
from diagsim.lives.results import LifeFit
from diagsim.records.modes import with_modes
from diagsim.records.read import read_logs_of
from diagsim.records.reading import Reading
from diagsim.records.records import Modes, Records
from diagsim.records.spells import PresentAges, spells_of
from diagsim.scenario.component_table import ComponentTable, table_of
from diagsim.scenario.distributions import Distribution, FittedLife
from diagsim.scenario.keys import RecordsKeys
from diagsim.scenario.model import Component, Mode, Part, ReadRecords, Structure
from diagsim.scenario.problems import Problems
from diagsim.scenario.structure import duty_shares
from diagsim.scenario.unknown_ages import with_ages
from diagsim.tables.cells import fold

Answer = TypeVar("Answer")
_Life = tuple[Distribution, FittedLife]


@dataclass(frozen=True)
class Logs:
    """A scenario's logs, read against all of its `components`, in service or not."""

    problems: Problems
    keys: RecordsKeys
    components: list[Component]
    records: Records
    fingerprint: object  # Of all that the reading depended on.

    @classmethod
    def read(
        cls,
        problems: Problems,
        keys: RecordsKeys,
        components: list[Component],
        table: ComponentTable | None,
    ) -> Logs | None:
        """Read the logs, or report why they cannot be read."""
        source = problems.source
        paths = {key: name for key in ("faults", "replacements") if (name := getattr(keys, key))}
        paths = {key: source.table_path(name) for key, name in paths.items()}
        problems.inputs += [path.absolute() for path in paths.values()]
        options = keys.model_dump(exclude={"faults", "distribution", "by"})
        options |= {"replacements": paths.get("replacements")} | ({} if table else {"id": None})

        def read() -> Records:
            inventory = table.table if table else table_of(components, source.label)
            records = read_logs_of(inventory, paths["faults"], Reading.of(options))
            if records.window is None:
                spells_of(records)  # It says what is lacking.
            return records

        fingerprint = (
            keys.model_dump_json(),
            tuple((c.id, *c.attributes.items()) for c in components),
        )
        records = _remembered(problems, fingerprint, read)
        if records is None:
            return None
        logs = cls(problems, keys, components, records, fingerprint)
        problems.out_of_service = {component.id for component in logs.out_of_service}
        return logs

    @property
    def serving(self) -> list[Component]:
        return [self.components[at] for at in np.flatnonzero(self.records.inventory.is_serving)]

    @property
    def out_of_service(self) -> list[Component]:
        return [self.components[at] for at in np.flatnonzero(~self.records.inventory.is_serving)]

    def _kept(self, more_notes: Iterable[str]) -> ReadRecords:
        records = self.records
        assert records.observation is not None
        notes = str(records.observation), *map(str, records.rows), *records.notes, *more_notes
        return ReadRecords(records.observation.now, tuple(self.out_of_service), notes)

    def fitted(
        self, parts: dict[str, Part], to_fit: list[str], structure: Structure, utilisation: float
    ) -> tuple[dict[str, Part], list[Component], ReadRecords]:
        """The parts with the lives of those `to_fit`, the serving components with their ages, and
        what else the scenario keeps.

        The logs go by the calendar, and lives are operating time. So each component is taken to
        have run as much as the scenario says that it does.
        """
        is_serving = self.records.inventory.is_serving
        pace = np.array([c.utilisation or utilisation for c in self.components])
        pace[is_serving] *= duty_shares(structure, int(is_serving.sum()))
        stated = np.array([component.age or np.nan for component in self.components])
        names = [*parts, ""]
        numbers = {name: at for at, name in enumerate(names)}
        group = np.array([numbers[component.part or ""] for component in self.components])
        mended = {n: [own.minimal_repair for own in p.every_mode] for n, p in parts.items()}
        for name in (name for name in to_fit if any(mended[name])):
            self.problems.add(
                ("parts", name, "life"),
                "`records` takes each fault to renew its unit, which `repair: minimal` does not. "
                "Write the Weibull `shape` and `scale` that `fit` gives for minimal repair.",
            )
        stays_old = np.array([all(mended.get(name, [False])) for name in names])[group]
        listed = {name: tuple(mode.name for mode in parts[name].modes) for name in to_fit}
        inputs = (
            self.fingerprint,
            (*names,),
            (*listed.items(),),
            *(a.tobytes() for a in (group, pace, stated, stays_old)),
        )
        found = _remembered(
            self.problems, inputs, lambda: self._fit(names, listed, group, pace, stated, stays_old)
        )
        if found is None:
            return parts, self.serving, self._kept(())
        fits, present, notes = found
        parts = parts | {name: _with_fit(parts[name], *own) for name, own in fits.items()}
        components = [
            replace(c, life=c.life or parts[c.part].life, modes=parts[c.part].modes)
            if c.part
            else c
            for c in self.components
        ]
        aged = with_ages(components, present, pace)
        return parts, list(compress(aged, is_serving)), self._kept(notes)

    def _fit(
        self,
        names: list[str],
        to_fit: dict[str, tuple[str, ...]],
        group: Ints,
        pace: Floats,
        stated: Floats,
        stays_old: Bools,
    ) -> tuple[dict[str, tuple[_Life, dict[str, _Life]]], PresentAges, list[str]]:
        """Fit each part and its modes on their own, since a seal says nothing of a motor.

        `to_fit` has the modes that each part lists. The units that `stays_old` marks are mended.
        """
        spells = with_modes(spells_of(self.records, ages_now=stated / pace), self.records)
        hours = np.bincount(group[spells.component], spells.end - spells.start, len(names))
        watched = dict(zip(names, hours, strict=True))
        if unseen := [quote(name) for name in to_fit if not watched[name]]:
            raise InputError(
                f"there are none for {listing(unseen)}: no component of that part was in service "
                "while the log was kept. Give it a life of its own, or name it as the `part` of "
                "some components."
            )
        lives = RecordedLives.of(spells, group, names, pace=pace)
        fits = lives.fit(self.keys.distribution, borrow=False) if to_fit else []
        # Unless a part's faults show otherwise, its units are as old as their dates say.
        present = spells.present
        is_as_dated = ~present.unknown & ~lives.renewed_unseen[group]
        present = replace(present, watched=np.where(is_as_dated, present.age, present.watched))
        if stays_old.any():
            old = spells_of(self.records, minimal_repair=True, ages_now=stated / pace).present
            present = PresentAges(
                *(np.where(stays_old, own, vars(present)[key]) for key, own in vars(old).items())
            )
        by_mode, notes = _modes(lives, names, to_fit, self.keys.distribution)
        fit_of = dict(zip(names, fits, strict=False))
        found = {name: (_life(fit_of[name]), by_mode.get(name, {})) for name in to_fit}
        return found, present, [*lives.notes, *notes]


def _modes(
    lives: RecordedLives, parts: list[str], listed: dict[str, tuple[str, ...]], distribution: str
) -> tuple[dict[str, dict[str, _Life]], list[str]]:
    """The life of each mode that a part lists, or that its log shows, and notes on them."""
    if not (lives.modes and listed):
        return {}, []
    numbers = {fold(name): at for at, name in enumerate(lives.modes.names)}
    names, wanted = list(lives.modes.names), {}
    for part, name in ((part, name) for part, own in listed.items() for name in own):
        if numbers.setdefault(fold(name), len(names)) == len(names):
            names.append(name)
        wanted[parts.index(part), numbers[fold(name)]] = name
    kept = np.array([part in listed for part in parts])[lives.data.group]
    modes = Modes(lives.modes.numbers[kept], names)
    competing = CompetingLives.of(lives.data.rows(kept), modes, also=wanted)
    found: dict[str, dict[str, _Life]] = {}
    unseen = []
    for fit in competing.fit(lives.allowed(distribution)):
        if fit.group and fit.mode:
            name = wanted.get((parts.index(fit.group), numbers[fold(fit.mode)]), fit.mode)
            found.setdefault(fit.group, {})[name] = _life(fit)
            unseen += [quote(fit.label)] * (not fit.failures)
    note = f"Listed modes with no failure in the log, of which little is known: {listing(unseen)}."
    return found, competing.notes + [note] * bool(unseen)


def _with_fit(part: Part, whole: _Life, by_mode: dict[str, _Life]) -> Part:
    """The part with its life as a whole, and with its modes' lives if the records have those."""
    life, fit = whole
    if not by_mode:
        return replace(part, life=life, fit=fit)
    modes = {mode.name: mode for mode in part.modes}
    modes |= {n: replace(modes.get(n, Mode(n, None)), life=own) for n, (own, _) in by_mode.items()}
    fit = replace(fit, modes=tuple(by_mode[name][1] for name in modes))
    return replace(part, life=life, fit=fit, modes=tuple(modes.values()))


def _remembered(problems: Problems, key: object, work: Callable[[], Answer]) -> Answer | None:
    """The work's answer, from an earlier reading if there was one. Bad input is reported."""
    remembered: dict[object, Answer] = problems.source.remembered
    if key not in remembered:
        try:
            with spelled(_as_key):
                remembered[key] = work()
        except InputError as error:
            problems.include(error, ("records",))
    return remembered.get(key)


def _as_key(name: str, value: object) -> str:
    """Spell an option for reading logs as the key that a scenario has for it."""
    return f"`records.{name}`" if value is None else f"`records.{name}: {str(value).lower()}`"


def _life(fit: LifeFit) -> _Life:
    """The one life that stands for a fit, and all that the fit allows.

    That one is the likeliest or, with too few failures for that to be sound, the middle one.
    """
    draws = fit.draws()
    kind, scale, shape = draws.kind, float(np.median(draws.scale)), float(np.median(draws.shape))
    if fit.status == "maximum":
        values = {name: estimate.mean for name, estimate in fit.parameters.items()}
        scale = float(np.exp(values["mu"])) if "mu" in values else values["scale"]
        kind, shape = fit.distribution, values.get("sigma") or values.get("shape", 1.0)
    scales, shapes = tuple(draws.scale.tolist()), tuple(draws.shape.tolist())
    allowed = FittedLife(draws.kind, scales, shapes, fit.failures, fit.mean_life)
    return Distribution.fitted(kind, scale, shape), allowed
