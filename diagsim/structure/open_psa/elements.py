"""An XML file as elements that know their lines. Nothing but the file itself is ever read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from diagsim.common.errors import InputError, Problem, counted, quote
from diagsim.common.files import reading
from diagsim.scenario import limits

_REMARKS = ("label", "attributes")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(slots=True, eq=False)
class Element:
    """An element, without the labels and attributes that only describe it."""

    tag: str
    attributes: dict[str, str]
    children: list[Element]
    file: str
    line: int

    def error(self, message: str) -> InputError:
        return InputError(Problem(message, self.file, self.line))

    def text(self, attribute: str) -> str:
        if not (found := self.attributes.get(attribute, "").strip()):
            raise self.error(f"<{self.tag}> needs the attribute `{attribute}`. Add it.")
        return found

    def number(self, attribute: str) -> float:
        text = self.text(attribute)
        try:
            return float(text)
        except ValueError:
            raise self.error(f"{quote(text)} is not a number. Write it like 1.5e-3.") from None

    def whole_number(self, attribute: str, most: int) -> int:
        if (found := self.number(attribute)) not in range(most + 1):
            raise self.error(f"`{attribute}` is {found:g}. Give a whole number, up to {most}.")
        return int(found)

    def truth(self) -> bool:
        if (text := self.text("value")).lower() not in _TRUTHS:
            raise self.error(f"{quote(text)} is neither true nor false. Write one of those.")
        return _TRUTHS[text.lower()]

    def holding(self, *counts: int) -> list[Element]:
        """Its children, of which there must be one of these numbers or, by default, any but 0."""
        if len(self.children) in counts if counts else self.children:
            return self.children
        wanted = " or ".join(map(str, counts)) or "at least 1"
        held = counted(len(self.children), "element")
        raise self.error(f"<{self.tag}> holds {held}. Give it {wanted}.")

    def within(self) -> Iterator[Element]:
        """Everything that it holds, however deep."""
        for child in self.children:
            yield child
            if child.children:
                yield from child.within()


def read_elements(path: Path) -> Element:
    """The file's outermost element."""
    parser, file = expat.ParserCreate(), str(path)
    stack = [Element("", {}, [], file, 0)]

    def refuse(message: str) -> NoReturn:
        raise InputError(Problem(message, file, parser.CurrentLineNumber))

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, [], file, parser.CurrentLineNumber)
        if tag not in _REMARKS:
            stack[-1].children.append(element)
        stack.append(element)
        if len(stack) > limits.NESTING:
            refuse(f"elements are nested over {limits.NESTING} deep. Give some gates names.")

    def doctype(name: str, system: str | None, public: str | None, has_own_rules: int) -> None:
        if system or public or has_own_rules:
            refuse(
                "entities and external references are not read. Delete the DOCTYPE, and write out "
                "what it defines."
            )

    parser.StartElementHandler, parser.StartDoctypeDeclHandler = start, doctype
    parser.EndElementHandler = lambda tag: stack.pop()
    with reading(path), path.open("rb") as stream:
        data = stream.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{file}: over {limits.FILE_BYTES:,} bytes. Split it into several files.")
    try:
        parser.Parse(data, True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = str(error).partition(": line")[0]
        refuse(f"this is not well-formed XML ({cause}). Mend it, and save it as UTF-8.")
    if [own.tag for own in stack[0].children] != ["opsa-mef"]:
        raise InputError(f"{file}: this is not an Open-PSA model. It must start with <opsa-mef>.")
    return stack[0].children[0]
