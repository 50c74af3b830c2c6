"""A confirmed code is fit for production: its keys and config are read here, and it is run in scratch copies."""

import contextlib
import difflib
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from hydrotui.codes import configs
from hydrotui.codes.extraction import extract
from hydrotui.codes.launch import flag_of
from hydrotui.codes.processes import run_command
from hydrotui.codes.records import load_record, record_names
from hydrotui.codes.runs.folder import ScanPoint
from hydrotui.codes.sandbox_view import code_view
from hydrotui.codes.scratch import find_program, output_tail, run_staged, stage
from hydrotui.codes.validity import applied_pack, production_record
from hydrotui_engine.config.decoding import decode, decode_loosely
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.sandbox import View
from hydrotui_engine.studies.handover import Finished, Handed, Number


class ConfirmedCode:
    """This runs a skill's code, with logs and outputs in `place`. An unconfirmed skill raises BlockedError."""

    def __init__(self, name: str, seconds: float, place: Path = Path()) -> None:
        self._record, self._seconds, self._place = production_record(name), seconds, place
        self._knowledge = applied_pack(self._record)
        assert self._record.validation is not None
        self._validation = self._record.validation
        self.tiers = self._validation.tiers
        self.config_name, self.flags = self._record.launch.config, self._record.launch.flags
        self.syntax = self._knowledge.code.run.syntax or configs.syntax_of(self.config_name, self._shipped_config())

    def identity(self) -> dict[str, str]:
        record = self._record
        return {"source": record.fingerprint, "program": self._validation.program_digest, "pack": record.pack_digest}

    def view(self) -> View:
        """Return what the code sees in the sandbox, beside its scratch copy."""
        return code_view(self._record, self._knowledge, find_program(self._record))

    def flag(self, key: str) -> str:
        """Return the key's command-line flag, which is empty for a key that is set in the config."""
        return flag_of(self._record.launch, self._knowledge.code, key)

    def config_text(self, own: Path | None = None) -> str:
        """Return the text of the user's `own` config, or else of the validated one."""
        if own:
            if not self.config_name:
                raise InputError(f"{self._record.name} was validated with no config file, so it cannot be given one.")
            try:
                return decode(read_bounded(own), own)
            except OSError as error:
                raise InputError(f"Cannot read the config {own}: {error.strerror}.") from None
        minimal = {key: value for key, value in self._knowledge.code.run.set.items() if not self.flag(key)}
        spelled = {key: str(value) if isinstance(value, list) else value for key, value in minimal.items()}
        return configs.set_keys(self._shipped_config(), self.syntax, spelled)

    def unread(self, keys: Iterable[str]) -> list[str]:
        """Return the keys that the scan of this version saw nothing read."""
        fold = str.lower if self.syntax == "namelist" else str
        read = set(map(fold, self._read_keys()))
        return [key for key in keys if not read & {fold(key), fold(re.sub(r".*\.|\(.*", "", key))}]

    def require(self, keys: Iterable[str]) -> None:
        if unread := self.unread(keys):
            near = "".join(
                f" Did you mean {each}?" for each in difflib.get_close_matches(unread[0], self._read_keys(), 1)
            )
            raise InputError(
                f"Nothing in the source of {self._record.name} was seen to read {', '.join(unread)}, "
                f"so setting it would have no effect.{near}"
            )

    def run_point(self, point: ScanPoint, config: str | None) -> Handed:
        """Run one point, from the user's `config` or the validated one. An observable that cannot be had is a note."""
        with self._scratch() as scratch:
            files = {} if config is None else {self.config_name: config}
            staged = stage(
                self._record, self._knowledge, scratch, settings=point.settings, files=files, minimal=config is None
            )
            if staged.config and staged.config.is_file():
                shutil.copyfile(staged.config, self._place / staged.config.name)
            outcome = run_staged(staged, self._seconds)
            if outcome.fault:
                raise BlockedError(f"{self._record.name} {outcome.fault}: {output_tail(outcome.ran)}")
            numbers, failures = {}, []
            for name, observable in self._knowledge.code.observables.items():
                try:
                    if observable.output not in outcome.outputs:
                        raise BlockedError(f"the run wrote no {observable.output}.")
                    found = extract(self._knowledge, name, outcome.outputs[observable.output], scratch)
                    numbers[name] = Number(value=found.value, error=found.error, unit=observable.unit)
                except BlockedError as error:
                    failures.append(f"No {name}: {error}")
            staged.keep(outcome.files, self._place / "outputs")
        notes = [*outcome.warnings, *failures]
        if not self._knowledge.code.observables:
            notes.append(f"No pack names an observable. The outputs are in points/{self._place.name}/outputs.")
        elif not numbers:
            raise BlockedError(failures[0])
        return Handed({"": numbers}, tuple(notes))

    @contextlib.contextmanager
    def run(
        self,
        arguments: Sequence[str],
        files: Mapping[str, bytes] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Iterator[Finished]:
        """Run the code for a pipe, which gives the whole command line."""
        with self._scratch() as scratch:
            staged, work = stage(self._record, self._knowledge, scratch, arguments=(), minimal=False), scratch / "work"
            work.mkdir()
            for name, contents in (files or {}).items():
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).write_bytes(contents)
            variables = {**staged.environment, **(environment or {})}
            command = [*staged.command, *arguments]
            view = staged.view.widened(writable=[work])
            ran = run_command(command, work, self._place / "run", view, seconds=self._seconds, environment=variables)
            if ran.fault():
                raise BlockedError(f"{self._record.name} {ran.fault()}: {output_tail(ran)}")
            yield Finished(work, ran.stdout)

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        """Yield a scratch folder beside the results, as a cluster's /tmp is often small. Its logs outlast it."""
        with tempfile.TemporaryDirectory(prefix=".scratch-", dir=self._place, ignore_cleanup_errors=True) as name:
            try:
                yield Path(name)
            finally:
                for log in Path(name).glob("run.*"):
                    log.replace(self._place / log.name)

    def _shipped_config(self) -> str:
        """Return the config as `stage` takes it: the checkout's, unless a repair's build wrote a newer one."""
        written = self._knowledge.code.run.files
        if self.config_name in written:
            return written[self.config_name]
        paths = (folder / self.config_name for folder in (self._record.source, self._record.checkout))
        path = max(filter(Path.is_file, paths), key=lambda each: each.stat().st_mtime_ns, default=None)
        return decode_loosely(path.read_bytes()) if path else ""

    def _read_keys(self) -> list[str]:
        profile = self._record.profile()
        flags = {flag for entry in profile.entry_points for argument in entry.arguments for flag in argument.flags}
        declared = self._record.launch.flags
        flags.update(declared.values())
        return [
            *declared,
            *(name.replace("-", "_") for name in declared),
            *(parameter.name for parameter in profile.parameters),
            *(key.name for file in profile.config_files for key in file.keys if key.read),
            *(key for key in self._knowledge.code.parameters if self.flag(key) in flags),
        ]


class NoCode:
    """This stands for the code in a pipe that is run with no skill."""

    def require(self, *_: object, **__: object) -> NoReturn:
        raise BlockedError("This pipe is run with no skill, so it cannot use the code. See runs_code in its pack.")

    run = require


def inherited(name: str) -> tuple[str, ...]:
    """Return the names of the user's environment variables that the pack passes on to the code."""
    return applied_pack(load_record(name)).code.run.inherit


def refuse_checkout(name: str, out: Path) -> None:
    if name in record_names() and out.resolve().is_relative_to(checkout := load_record(name).checkout.resolve()):
        raise InputError(f"{out} is inside the checkout {checkout}, which hydrotui never changes. Name another folder.")
