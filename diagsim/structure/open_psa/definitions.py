"""What the files of a model define, and what each reference in them means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from diagsim.common.errors import quote, unknown
from diagsim.structure.open_psa.common_causes import members_of
from diagsim.structure.open_psa.elements import Element, read_elements

EVENTS = ("event", "gate", "basic-event", "house-event")
_DEFINED = ("gate", "basic-event", "house-event", "parameter", "CCF-group")
_CHANGE_THE_ANSWER = {
    "define-event-tree": "event trees",
    "define-initiating-event": "event trees",
    "define-rule": "the rules of event trees",
    "define-alignment": "alignments",
    "define-substitution": "substitutions",
    "define-extern-library": "external libraries",
    "define-extern-function": "external functions",
    "include": "references to other files",
    "xi:include": "references to other files",
}


@dataclass(slots=True, eq=False)
class Definition:
    """A gate, an event, a parameter or a common-cause group."""

    kind: str
    name: str  # A private one's starts with its scope.
    element: Element
    scope: tuple[str, ...]  # Its fault tree, and the components of that in which it stands.
    group: Definition | None = None  # For a member of a common-cause group.
    uses: list[Definition] = field(default_factory=list)


class Definitions:
    """Parameters, groups and events each have names of their own."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.all: list[Definition] = []
        self.meanings: dict[Element, Definition] = {}  # Of each reference.
        self._named: dict[tuple[str, str], Definition] = {}
        for path in paths:
            self._gather(read_elements(path), (), "public")
        place = {definition: at for at, definition in enumerate(self.all)}
        for definition in self.all:
            for element in self._references(definition):
                self.meanings[element] = self._meaning(element, definition.scope)
                definition.uses.append(self.meanings[element])
            # So the order in which a gate lists its inputs changes nothing, not even the work.
            definition.uses.sort(key=place.__getitem__)

    def in_order(self, wanted: Iterable[Definition]) -> list[Definition]:
        """These and all that they use, each after what it uses. A cycle is refused."""
        done: dict[Definition, None] = {}
        path: dict[Definition, Iterator[Definition]] = {}
        onward = [iter(wanted)]
        while onward:
            if (own := next(onward[-1], None)) is None:
                onward.pop()
                if path:
                    done[path.popitem()[0]] = None
            elif own in path:
                names = [step.name for step in list(path)[list(path).index(own) :]]
                shown = " → ".join([*names[:10], *["…"] * (len(names) > 10), own.name])
                raise own.element.error(
                    f"the {own.kind} {quote(own.name)} depends on itself: {shown}. Break the cycle."
                )
            elif own not in done:
                onward.append(path.setdefault(own, iter(own.uses)))
        return list(done)

    def event(self, name: str) -> Definition | None:
        return self._named.get(("event", name))

    def _gather(self, container: Element, scope: tuple[str, ...], outer_role: str) -> None:
        for element in container.children:
            kind = element.tag.removeprefix("define-")
            role = element.attributes.get("role", outer_role)
            if element.tag == "model-data":
                self._gather(element, scope, role)
            elif element.tag in ("define-fault-tree", "define-component"):
                self._gather(element, (*scope, element.text("name")), role)
            elif kind in _DEFINED and kind != element.tag:
                definition = self._define(kind, element, scope, role)
                for member in members_of(element) if kind == "CCF-group" else ():
                    own = self._define("basic-event", member, scope, role)
                    own.group, own.uses = definition, [definition]
            elif what := _CHANGE_THE_ANSWER.get(element.tag):
                raise element.error(
                    f"<{element.tag}>: {what} are not supported, and would change the answer. "
                    "Give only the files of static fault trees."
                )
            else:
                known = [f"define-{own}" for own in (*_DEFINED, "fault-tree", "component")]
                raise element.error(unknown("element", element.tag, [*known, "model-data"]))

    def _define(self, kind: str, element: Element, scope: tuple[str, ...], role: str) -> Definition:
        full = ".".join((*scope, element.text("name")))
        own = Definition(kind, full if role == "private" else element.text("name"), element, scope)
        for name in own.name, full:
            if (first := self._named.setdefault((_space(kind), name), own)) is not own:
                raise element.error(
                    f"{quote(name)} is already defined in {first.element.file}, line "
                    f"{first.element.line}. Keep one, or rename one."
                )
        self.all.append(own)
        return own

    def _references(self, definition: Definition) -> list[Element]:
        tags = EVENTS if definition.kind == "gate" else ("parameter",)
        return [own for own in definition.element.within() if own.tag in tags]

    def _meaning(self, reference: Element, scope: tuple[str, ...]) -> Definition:
        """A name means what is nearest: in its own scope, in those around it, or public."""
        name, kind = reference.text("name"), reference.attributes.get("type", reference.tag)
        space = _space(reference.tag)
        for depth in range(len(scope), -1, -1):
            if found := self._named.get((space, ".".join((*scope[:depth], name)))):
                if kind not in ("event", found.kind):
                    raise reference.error(
                        f"{quote(name)} is a {found.kind}, not a {kind}. Write <{found.kind}>."
                    )
                return found
        names = [own.name for own in self.all if kind in ("event", own.kind)]
        hint = unknown(kind, name, names).partition("Did you mean")
        raise reference.error(
            f"the {kind} {quote(name)} is not defined. Define it, or also give the file that does."
            + (f" {hint[1]}{hint[2]}" if hint[1] else "")
        )


def _space(kind: str) -> str:
    return "event" if kind in EVENTS else kind
