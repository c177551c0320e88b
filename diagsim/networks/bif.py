"""A network in the Bayesian Interchange Format, with every digit of its probabilities."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import product

from diagsim.networks.network import Network

_KEYWORDS = {
    "network",
    "variable",
    "probability",
    "property",
    "type",
    "discrete",
    "default",
    "table",
}


def as_bif(network: Network) -> tuple[str, dict[str, str]]:
    """The text, and the names that had to change: columns, and states as `column=state`."""
    cases = network.cases
    names = _identifiers(cases.names, allow_numbers=False)
    states = [_identifiers(own, allow_numbers=True) for own in cases.states]
    varying = [at for at, size in enumerate(cases.sizes) if size > 1]
    renamed = {cases.names[at]: names[at] for at in varying if cases.names[at] != names[at]}
    lines = ["network diagsim {", "}"]
    for at in varying:
        pairs = zip(cases.states[at], states[at], strict=True)
        renamed |= {f"{cases.names[at]}={old}": new for old, new in pairs if old != new}
        listed = ", ".join(states[at])
        lines += (
            f"variable {names[at]} {{",
            f"  type discrete [ {len(states[at])} ] {{ {listed} }};",
            "}",
        )
    for at in varying:
        parents = network.parents[at]
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {names[at]}{given} ) {{")
        combinations = product(*(states[parent] for parent in parents))
        for combination, row in zip(combinations, network.probabilities(at).tolist(), strict=True):
            head = f"({', '.join(combination)})" if parents else "table"
            lines.append(f"  {head} {', '.join(f'{chance:.17f}' for chance in row)};")
        lines.append("}")
    return "\n".join(lines) + "\n", renamed


def _identifiers(texts: Sequence[str], *, allow_numbers: bool) -> list[str]:
    """Names that both pgmpy and pyAgrum read. One that is valid as it stands keeps its spelling."""

    def is_valid(text: str) -> bool:
        is_number = allow_numbers and re.fullmatch("0|[1-9][0-9]{0,8}", text)
        is_word = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", text) and not any(
            map(text.endswith, ("table", "default"))
        )
        return bool(is_number or (is_word and text not in _KEYWORDS))

    taken, names = {text.lower() for text in texts if is_valid(text)}, []
    for text in texts:
        name = text
        if not is_valid(text):
            unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
            stem = re.sub("[^A-Za-z0-9]+", "_", unaccented).strip("_")
            name = stem = stem if stem[:1].isalpha() else f"x{stem}"
            suffix = 1
            while name.lower() in taken or not is_valid(name):
                name, suffix = f"{stem}_{suffix}", suffix + 1
            taken.add(name.lower())
        names.append(name)
    return names
