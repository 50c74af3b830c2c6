"""Run an outside code once in a scratch copy of its checkout, and check that it really wrote something.

staged = stage(record, knowledge, folder, settings={"steps": 10})
outcome = run_staged(staged)  # .fault is empty if it finished and left fresh output; .outputs, by name
"""

import filecmp
import os
import re
import shlex
import shutil
import stat
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydrotui.codes import configs
from hydrotui.codes.launch import flag_of
from hydrotui.codes.pack_schema import STDOUT, AppliedPack, Value
from hydrotui.codes.processes import CommandResult, code_environment, run_command, tail
from hydrotui.codes.records import SkillRecord, codes_folder
from hydrotui.codes.sandbox_view import VERSION_CONTROL, code_view
from hydrotui_engine.config.decoding import decode_loosely
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.sandbox import View, hidden_paths, real

UNDECLARED = "files"  # the name of the output where no pack declares any

_NOT_COPIED = (*VERSION_CONTROL, "__pycache__")
_NOT_OUTPUT = re.compile(r"(^|/)(\.|core(\.\d+)?$|nohup\.out$|log(\.txt)?$)|\.(log|err|pyc|o|mod|lock|tmp|partial)$")
_ALARM = re.compile(r"\b(error|fatal|exception|warning|nan)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Staged:
    knowledge: AppliedPack
    root: Path  # the copy
    cwd: Path
    logs: Path
    command: tuple[str, ...]
    environment: dict[str, str]
    view: View
    config: Path | None
    prints: bool = False

    def shown(self) -> str:
        """Return the command, with paths from the top of the copy."""
        line = shlex.join(word.replace(f"{self.root}/", "") for word in self.command)
        return line if self.cwd == self.root else f"{line} (started in {self.cwd.relative_to(self.root)}/)"

    def name_of(self, output: Path) -> str:
        return output.relative_to(self.root).as_posix() if output.is_relative_to(self.root) else "standard output"

    def keep(self, outputs: Sequence[Path], folder: Path) -> None:
        """Move the outputs that lie in the copy to the same places in `folder`."""
        for path in outputs:
            if path.is_relative_to(self.root):
                (kept := folder / path.relative_to(self.root)).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(path, kept)


@dataclass(frozen=True)
class RunOutcome:
    ran: CommandResult
    outputs: dict[str, list[Path]]  # fresh and not empty
    fault: str  # a predicate, as in "exited with status 0 but wrote no output"
    warnings: tuple[str, ...] = ()

    @property
    def files(self) -> list[Path]:
        return sorted({path for paths in self.outputs.values() for path in paths})


def scratch_copy(source: Path, copy: Path) -> None:
    """Make a writable copy in which no link leads back to the source. Newer files in the copy stay.

    What is hidden from the sandbox is left out.
    """
    source, copy = source.resolve(), copy.resolve()
    if not source.is_dir():
        raise BlockedError(f"{source} is no longer there.")
    ours = (copy, codes_folder().resolve())  # a checkout may hold the folder that it is copied to
    hidden = [path for path in (*hidden_paths(), source / ".env") if not source.is_relative_to(path)]
    for place, folders, files in os.walk(source):
        for names in (folders, files):
            names[:] = [name for name in names if not any(map(real(Path(place, name)).is_relative_to, hidden))]
        here, there = Path(place), copy / Path(place).relative_to(source)
        there.mkdir(parents=True, exist_ok=True)
        folders[:] = [name for name in folders if name not in _NOT_COPIED and here / name not in ours]
        for name in (*folders, *(name for name in files if name not in _NOT_COPIED)):
            if (here / name).is_symlink():
                _copy_link(here / name, there / name, source, copy)
            elif (here / name).is_file() and os.access(here / name, os.R_OK):
                _copy_file(here / name, there / name)


def find_program(record: SkillRecord) -> Path | None:
    """Return the script, or the newest built program of that name."""
    if record.program or record.launch.interpreter:
        path = Path(record.program) if record.program else record.source / record.launch.program
        return path if path.is_file() else None
    name = Path(record.launch.program).name
    found = [path for path in _files(record.source) if path.name == name and os.access(path, os.X_OK)]
    return max(found, key=lambda path: path.stat().st_mtime, default=None)


def stage(
    record: SkillRecord,
    knowledge: AppliedPack,
    folder: Path,
    *,
    settings: Mapping[str, Value] | None = None,
    files: Mapping[str, str | Path] | None = None,
    arguments: Sequence[str] | None = None,
    minimal: bool = True,
    stop: threading.Event | None = None,
) -> Staged:
    """Make `folder`/copy ready to run. `files` are texts, or files to copy, by their path in the copy.

    `settings` go on top of the pack's minimal ones, or in their place if `minimal` is false.
    """
    launch, run, root = record.launch, knowledge.code.run, folder.resolve() / "copy"
    program = find_program(record)
    if program is None:
        raise BlockedError(f"{launch.program} is not there. Validate {record.name} again.")
    view = code_view(record, knowledge, program).widened(writable=[root])
    scratch_copy(record.source, root)
    if record.repaired:
        scratch_copy(record.checkout, root)  # the configs and tables that are newer than the build
    if program.is_relative_to(record.source):
        validated, program = program, root / program.relative_to(record.source)
        if record.repaired and not program.is_symlink():
            shutil.copyfile(validated, program)  # and not one built in the checkout since
    config = _within(root, launch.config) if launch.config else None
    pack = knowledge.pack.folder.absolute() if knowledge.pack else root

    def filled(text: str) -> str:
        return text.replace("{config}", str(config)).replace("{root}", str(root)).replace("{pack}", str(pack))

    for output in knowledge.code.outputs.values():
        for stale in _matches(root, output.pattern):
            stale.unlink()
    for name in (launch.folder, *run.folders):
        _within(root, name).mkdir(parents=True, exist_ok=True)
    for name, content in {**run.files, **(files or {})}.items():
        (path := _within(root, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content.read_bytes())
    environment = code_environment(run.inherit) | {name: filled(value) for name, value in run.environment.items()}
    environment |= {name: value for name, value in code_environment(run.inherit).items() if name in run.inherit}

    words = list(launch.arguments if arguments is None else arguments)
    keys = {}
    for key, value in {**(run.set if minimal else {}), **(settings or {})}.items():
        text = filled(str(value).lower() if isinstance(value, bool) else str(value))
        if flag := flag_of(launch, knowledge.code, key):
            words = [word for word in words if not word.startswith(f"{flag}=")]
            at = words.index(flag) if flag in words else len(words)
            words[at : at + 2] = [flag, text]
        else:
            keys[key] = text
    if keys:
        if config is None or not config.is_file():
            flags = f" The flags are: {', '.join(launch.flags)}." if launch.flags else ""
            raise InputError(f"There is no config {launch.config} to set {', '.join(keys)} in. See run.config.{flags}")
        text = decode_loosely(config.read_bytes())
        text = configs.set_keys(text, run.syntax or configs.syntax_of(config, text), keys)
        config.write_bytes(text.encode(errors="surrogateescape"))
    if run.prepare:
        command = [sys.executable, str(pack / run.prepare)]
        ran = run_command(
            command, root, folder / "prepare", view, seconds=run.seconds, environment=environment, stop=stop
        )
        _within(root, launch.config)  # which is read outside the sandbox
        if ran.fault():
            raise BlockedError(f"The pack's {run.prepare} {ran.fault()}: {output_tail(ran)}")
    interpreter = {"python": [python_of(record)], "": []}.get(launch.interpreter, [launch.interpreter])
    if launch.interpreter == "python":  # for the scripts that it starts
        environment["PATH"] = os.pathsep.join([str(Path(interpreter[0]).parent), environment.get("PATH", os.defpath)])
    if launch.imports_from:
        folders = [str(root / launch.imports_from), environment.get("PYTHONPATH", "")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    command = [*interpreter, filled(launch.driver) or str(program), *map(filled, words)]
    cwd = _within(root, launch.folder)
    return Staged(knowledge, root, cwd, folder.resolve(), tuple(command), environment, view, config, launch.prints)


def run_staged(staged: Staged, seconds: float | None = None, stop: threading.Event | None = None) -> RunOutcome:
    """Run the staged command and judge its outputs. The time limit is by default the pack's."""
    code, before = staged.knowledge.code, _stamps(staged.root)
    limit = seconds or code.run.seconds
    log = staged.logs / "run"
    ran = run_command(
        staged.command, staged.cwd, log, staged.view, seconds=limit, environment=staged.environment, stop=stop
    )
    if ran.fault():
        return RunOutcome(ran, {}, ran.fault())
    after = _stamps(staged.root)
    fresh = [path for path in sorted(after) if after[path] != before.get(path) and _has_content(path)]
    outputs = {}
    for name, output in code.outputs.items():
        if output.pattern == STDOUT:
            outputs[name] = [ran.stdout] if _has_content(ran.stdout) else []
        else:
            outputs[name] = sorted(set(_matches(staged.root, output.pattern)).intersection(fresh))
        for path in outputs[name]:
            if not re.search(output.complete, tail(path), re.MULTILINE):
                return RunOutcome(ran, {}, f"exited with status 0 but left {path.name} unfinished")
    if not code.outputs:
        found = [path for path in fresh if _may_be_output(path, staged)]
        if rewritten := [path for path in found if path in before]:
            for path in found:  # touching a stale file, or adding to it, looks the same as writing it anew
                path.unlink()
            again = run_staged(staged, seconds, stop)
            removed = f"once the older {rewritten[0].name} was removed"
            return RunOutcome(again.ran, {}, f"{again.fault}, {removed}") if again.fault else again
        outputs[UNDECLARED] = found or ([ran.stdout] if staged.prints and _has_content(ran.stdout) else [])
    outputs = {name: paths for name, paths in outputs.items() if paths}
    needed = [each.output for each in code.observables.values()][:1]
    if not outputs or not outputs.keys() >= set(needed):
        wanted = ", ".join(code.outputs[name].pattern for name in needed or code.outputs)
        return RunOutcome(ran, {}, f"exited with status 0 but wrote no fresh, non-empty {wanted or 'output file'}")
    if not re.search(code.run.finished, ran.printed(), re.MULTILINE):
        return RunOutcome(ran, {}, f"exited with status 0 but never printed /{code.run.finished}/, so it is unfinished")
    alarms = [line.strip()[:200] for line in ran.printed().splitlines() if _ALARM.search(line)]
    warnings = [f"It finished, but printed: {line}" for line in dict.fromkeys(alarms)][:3]
    return RunOutcome(ran, outputs, "", tuple(warnings))


def python_of(record: SkillRecord) -> str:
    return record.python or sys.executable


def output_tail(ran: CommandResult) -> str:
    lines = [line.strip() for line in ran.printed().splitlines() if line.strip(" ^~\t")]
    return " | ".join(lines[-3:])[-500:] or "it printed nothing"


def _copy_link(link: Path, new: Path, source: Path, copy: Path) -> None:
    if os.path.lexists(new):
        return
    target = Path(os.path.realpath(link))
    if target.is_relative_to(source):
        new.symlink_to(os.path.relpath(copy / target.relative_to(source), new.parent))
    elif target.is_file() and os.access(target, os.R_OK):
        _copy_file(target, new)
    elif not source.is_relative_to(target):  # a folder of tables elsewhere may be too large to copy
        new.symlink_to(target)


def _copy_file(old: Path, new: Path) -> None:
    status = old.stat()
    if new.is_symlink() or (new.exists() and new.stat().st_mtime_ns >= status.st_mtime_ns):
        return
    shutil.copyfile(old, new)
    new.chmod(status.st_mode & 0o777 | stat.S_IWUSR | stat.S_IRUSR)
    os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))


def _within(root: Path, name: str) -> Path:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise InputError(f"{name} leads out of the scratch copy. Give a path inside the checkout.")
    return path


def _files(root: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (*_NOT_COPIED, "CMakeFiles")]
        yield from (path for name in names if (path := Path(place, name)).is_file())


def _matches(root: Path, pattern: str) -> list[Path]:
    return [path for path in root.glob(pattern) if path.is_file() and path.parent.resolve().is_relative_to(root)]


def _stamps(root: Path) -> dict[Path, tuple[int, int]]:
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in _files(root) if not path.is_symlink()}


def _has_content(path: Path) -> bool:
    return path.stat().st_size > 4096 or bool(path.read_bytes().strip())


def _may_be_output(path: Path, staged: Staged) -> bool:
    """Return whether the file is neither a log, nor the config or an echo of it."""
    config = staged.config
    if config and config.is_file() and filecmp.cmp(config, path, shallow=False):
        return False
    return not _NOT_OUTPUT.search(path.relative_to(staged.root).as_posix())
