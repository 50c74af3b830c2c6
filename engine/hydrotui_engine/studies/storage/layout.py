"""The names in a study's folder. Folders outlive versions of the program: never change one."""

import re
from dataclasses import dataclass
from pathlib import Path

FOLDER_FORMAT = 1


@dataclass(frozen=True)
class LaunchFiles:
    """One launch. Its folder appears with the plan, the study file and the owner already in it.

    A launch that is divided among jobs holds such a folder for each attempt at a shard, and for each duty.
    """

    folder: Path

    @property
    def plan(self) -> Path:
        return self.folder / "plan.json"

    @property
    def study_file(self) -> Path:
        return self.folder / "study.toml"

    @property
    def owner(self) -> Path:
        return self.folder / "owner.json"

    @property
    def origin(self) -> Path:
        return self.folder / "origin.json"

    @property
    def progress(self) -> Path:
        return self.folder / "progress.json"

    @property
    def log(self) -> Path:
        return self.folder / "launcher.log"

    @property
    def cancel_request(self) -> Path:
        return self.folder / "cancel"

    @property
    def sharding(self) -> Path:
        return self.folder / "sharding.json"

    @property
    def submitted(self) -> Path:
        return self.folder / "submitted"

    @property
    def prepared(self) -> Path:
        """There once the tiers have run."""
        return self.folder / "prepared.json"

    @property
    def produced(self) -> Path:
        """Of an attempt: there once it writes no more events."""
        return self.folder / "produced"

    @property
    def holder(self) -> Path:
        """Of a duty: names the attempt that took it."""
        return self.folder / "holder"

    def duty(self, name: str) -> "Series":
        return Series(self.folder / name)

    def attempts_at(self, shard: int) -> "Series":
        return Series(self.folder / "shards" / f"{shard:04d}")

    def attempts(self) -> dict[int, "LaunchFiles"]:
        """The last at each shard that has started."""
        shards = Series(self.folder / "shards").numbers()
        return {shard: last for shard in shards if (last := self.attempts_at(shard).last())}


@dataclass(frozen=True)
class Series:
    """Numbered folders, of which the last counts."""

    folder: Path

    def numbers(self) -> list[int]:
        names = [each.name for each in self.folder.iterdir()] if self.folder.is_dir() else []
        return sorted(int(name) for name in names if re.fullmatch("[0-9]{4,}", name))

    def last(self) -> LaunchFiles | None:
        numbers = self.numbers()
        return LaunchFiles(self.folder / f"{numbers[-1]:04d}") if numbers else None

    def after(self, last: LaunchFiles | None) -> LaunchFiles:
        return LaunchFiles(self.folder / f"{int(last.folder.name) + 1 if last else 1:04d}")


@dataclass(frozen=True)
class VariantFiles:
    """Everything made under one recipe."""

    folder: Path

    @property
    def events(self) -> Path:
        return self.folder / "events"

    @property
    def tuning(self) -> Path:
        return self.folder / "tuning.json"

    @property
    def validation(self) -> Path:
        return self.folder / "validation.json"

    @property
    def initial_state(self) -> Path:
        return self.folder / "initial-state.json"

    @property
    def film(self) -> Path:
        return self.folder / "film.json"

    def diagnostic_figure(self, index: int) -> Path:
        """Without its suffix."""
        return self.folder / f"event-{index}"


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def launches(self) -> Path:
        return self.root / "launches"

    @property
    def variants(self) -> Path:
        return self.root / "variants"

    @property
    def study_file(self) -> Path:
        return self.root / "study.toml"

    @property
    def validation_report(self) -> Path:
        return self.root / "validation.txt"

    @property
    def provenance(self) -> Path:
        return self.root / "provenance.json"

    @property
    def results(self) -> Path:
        return self.root / "results.json"

    @property
    def figure(self) -> Path:
        return self.root / "summary.png"

    def names_in_use(self) -> list[str]:
        """What is there already of that which a run would write."""
        ours = (self.variants, self.study_file, self.validation_report, self.provenance, self.results, self.figure)
        return [path.name for path in (*ours, self.figure.with_suffix(".pdf")) if path.exists()]

    def variant(self, folder: str) -> VariantFiles:
        return VariantFiles(self.variants / folder)

    def last_launch(self) -> LaunchFiles | None:
        return Series(self.launches).last()

    def launch_after(self, last: LaunchFiles | None) -> LaunchFiles:
        return Series(self.launches).after(last)
