"""A tally counts what a reader of the results should know of the events behind them."""

from collections import Counter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from hydrotui_engine.events import Event
from hydrotui_engine.studies.runner.tasks import has_hadrons
from hydrotui_engine.studies.runner.validation import NOTABLE_REGULATED_SHARE, breaches

_FAILURES_SHOWN = 5
_NOTABLE_COLD_SHARE = 0.2


class Tally(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    done: int = 0
    failed: int = 0
    empty: int = 0  # of those done: no hot matter
    regridded: int = 0
    regulated: float = 0.0  # the sum of the events' regulated shares
    cold: int = 0  # of those with hadrons: a notable share of the energy started too cold to emit
    corona: int = 0  # likewise, but that matter turned into hadrons at once
    missed: Counter[str] = Counter()  # by limit of tier 4
    failures: list[dict[str, Any]] = []  # the first few
    makers: set[str] = set()

    def count(self, event: Event) -> None:
        self.regridded += event.diagnostics.regrids > 0
        if event.failure:
            self.failed += 1
            self.failures = [*self.failures, {"index": event.index, "cause": event.failure}][:_FAILURES_SHOWN]
            return
        self.done += 1
        if has_hadrons(event):
            self.missed.update(list(breaches(event.diagnostics)))
            self.regulated += event.diagnostics.regulated_share
            if event.diagnostics.corona_share >= 0:
                self.corona += event.diagnostics.corona_share > _NOTABLE_COLD_SHARE
            else:
                self.cold += event.diagnostics.cold_share > _NOTABLE_COLD_SHARE
        else:
            self.empty += 1

    def __iadd__(self, later: Self) -> Self:
        for name in ("done", "failed", "empty", "regridded", "regulated", "cold", "corona", "missed"):
            setattr(self, name, getattr(self, name) + getattr(later, name))
        self.failures = [*self.failures, *later.failures][:_FAILURES_SHOWN]
        self.makers |= later.makers
        return self

    def remarks(self) -> list[str]:
        done, failed = self.done, self.failed
        remarks = [f"{count} of {done} events missed the limit of {limit}." for limit, count in self.missed.items()]
        if failed:
            remarks.append(
                f"{failed} of {done + failed} events ({failed / (done + failed):.1%}) failed and are left out, "
                f"which can bias the rest. Event {self.failures[0]['index']}: {self.failures[0]['cause']}"
            )
        if (regulated := self.regulated / max(1, done - self.empty)) > NOTABLE_REGULATED_SHARE:
            remarks.append(f"The viscous stress was regulated in {regulated:.0%} of the hot four-volume, on average.")
        if self.cold:
            remarks.append(
                f"In {self.cold} of {done} events, over {_NOTABLE_COLD_SHARE:.0%} of the energy was below the "
                "freeze-out temperature when the hydro started, and gave no hadrons."
            )
        if self.corona:
            remarks.append(
                f"In {self.corona} of {done} events, over {_NOTABLE_COLD_SHARE:.0%} of the energy was below the "
                "freeze-out surface when the hydro started, and turned into hadrons without flowing as a fluid."
            )
        if self.empty:
            remarks.append(f"{self.empty} of {done} events had no hot matter, and count with no hadrons.")
        if self.regridded:
            remarks.append(f"{self.regridded} of {done + failed} events were run again on a larger grid.")
        if len(self.makers) > 1:
            remarks.append(f"The events were not all made alike: {', '.join(sorted(self.makers))}.")
        return remarks
