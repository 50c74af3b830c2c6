"""Print the results that an answer cites by name, as in {{high v2 change}}."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

from hydrotui.agent.claims.claim import CITED
from hydrotui.agent.runs.named import part_text
from hydrotui.sessions.events import NamedResult, Part
from hydrotui_engine.errors import InputError

CITATION = re.compile(r"(?<![\w}^])\{\{([^{}\\\n]{1,200})\}\}")
_PARTS: tuple[Part, ...] = get_args(Part)
_FORM = f"Write {{{{VARIANT OBSERVABLE PART}}}}, where PART is one of {', '.join(_PARTS)}"


@dataclass
class Filled:
    """This is a text whose citations are printed, each after the mark `CITED`."""

    text: str = ""
    cited: list[NamedResult] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # why each citation that is left could not be printed

    @property
    def origin(self) -> str:
        """This is the line that says which runs the printed values come from."""
        runs = {
            each.run + (f" with {each.cuts}" if each.cuts else "") + (" (provisional)" if each.provisional else ""): 0
            for each in self.cited
        }
        return f"*Values printed by code from {', '.join(runs)}.*" if runs else ""


def fill(text: str, results: Sequence[NamedResult]) -> Filled:
    filled = Filled()

    def printed(found: re.Match[str]) -> str:
        try:
            result, part = _find(found[1], results)
        except InputError as error:
            filled.faults[found[0]] = str(error)
            return found[0]
        filled.cited.append(result)
        return CITED + part_text(result, part)

    filled.text = CITATION.sub(printed, text.replace(CITED, ""))
    return filled


def _find(name: str, results: Sequence[NamedResult]) -> tuple[NamedResult, Part]:
    """Find the latest result of a name: [RUN] [VARIANT] OBSERVABLE [PART] [vs REFERENCE] [at X] [cuts]."""
    words = re.findall(r'"([^"]*)"|(\S+)', name)
    rest = [quoted or bare for quoted, bare in words]
    run = rest.pop(0) if rest and rest[0] in {each.run for each in results} else ""
    cuts = rest[-1:] == ["cuts"] and bool(rest.pop())
    options = {}
    while rest[-2:-1] in (["vs"], ["at"]):
        options[rest[-2]], rest = rest[-1], rest[:-2]
    part = next((each for each in _PARTS if rest[1:] and each == rest[-1]), None)
    *variant, observable = (rest[:-1] if part else rest) or [""]
    part = part or "value"
    found = [each for each in results if each.observable == observable and run in ("", each.run)]
    if not found:
        raise InputError(f"no tool gave {observable!r}. {_FORM}")
    variants = list(dict.fromkeys(each.variant for each in found if each.run == found[-1].run))
    if not variant and len(variants) > 1 and part != "measured":
        raise InputError(f"name the variant first: {', '.join(variants)}")
    found = [each for each in found if not variant or each.variant == " ".join(variant)]
    if not found:
        raise InputError(f"there is no variant {' '.join(variant)!r}. Choose from: {', '.join(variants)}")
    found = [each for each in found if each.run == found[-1].run and bool(each.cuts) == cuts]
    found = [each for each in found if _is_at(each, options.get("at")) and part in each.parts]
    if "vs" in options:
        found = [each for each in found if each.reference == options["vs"]]
        if not found:
            pair = f"variant={' '.join(variant)}, reference={options['vs']}"
            raise InputError(f"no tool gave its {part} for that pair. Call compare_variants({pair}) first")
    if not found:
        raise InputError(
            f"no tool gave its {part}. Add `vs REFERENCE` for a pair, `at X` for a curve's bin, `cuts` for other cuts"
        )
    if part in ("difference", "ratio", "change", "sigma") and len(references := {e.reference for e in found}) > 1:
        raise InputError(f"add `vs` and one of {', '.join(sorted(references))}")
    if part == "measured" and not variant and len({each.parts[part] for each in found}) > 1:
        raise InputError(f"the variants have different data, so name one first: {', '.join(variants)}")
    return found[-1], part


def _is_at(result: NamedResult, position: str | None) -> bool:
    if result.bin is None or position is None:
        return result.bin is None and position is None
    try:
        return result.bin[0] <= float(position) < result.bin[1] or float(position) == result.bin[0]
    except ValueError:
        raise InputError(f"`at` takes a number, not {position!r}") from None
