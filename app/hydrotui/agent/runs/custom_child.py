"""The process in which custom observables run. Its argument is an `Order`, and its last line an `Answer`."""

import json
import sys
import tempfile
from pathlib import Path

from pydantic import BaseModel

from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.observables import Comparison, Description, Estimate
from hydrotui_engine.observables.custom import load_custom
from hydrotui_engine.studies import StudyFolder


class Order(BaseModel):
    sources: dict[str, str]  # the approved text of each file, which is not read again
    run: str | None  # with none, the files are only loaded
    cuts: list[str] = []
    pairs: list[tuple[str, str]] = []  # of a variant and its reference


class Answer(BaseModel):
    descriptions: dict[str, Description] = {}
    values: dict[str, dict[str, Estimate]] = {}  # by variant
    comparisons: list[dict[str, Comparison]] = []  # of each pair
    fault: str = ""


def _evaluate(order: Order, paths: list[str]) -> Answer:
    described = {custom.name: custom.description for custom in load_custom(paths)}
    if order.run is None:
        return Answer(descriptions=described)
    results = StudyFolder(order.run).collect([*order.cuts, f"analysis.custom={json.dumps(paths)}"])
    values = {
        variant: {name: summary.observables[name] for name in described}
        for variant, summary in results.summaries.items()
    }
    compared = (results.compare(*pair) for pair in order.pairs)
    comparisons = [{name: each[name] for name in described if name in each} for each in compared]
    return Answer(descriptions=described, values=values, comparisons=comparisons)


def main() -> None:
    order = Order.model_validate_json(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        copies = {name: Path(folder, f"{number}.py").resolve() for number, name in enumerate(order.sources)}
        for name, copy in copies.items():
            copy.write_text(order.sources[name], encoding="utf-8")
        try:
            answer = _evaluate(order, list(map(str, copies.values())))
        except HydrotuiError as error:
            fault = str(error).removeprefix("analysis.custom: ")
            for name, copy in copies.items():
                fault = fault.replace(str(copy), name)
            answer = Answer(fault=fault)
    print(f"\n{answer.model_dump_json()}")


if __name__ == "__main__":
    main()
