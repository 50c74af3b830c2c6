"""Derive the launch command: from the README if the source agrees with it, and otherwise from the source."""

import contextlib
import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from hydrotui.codes.drivers import driver_arguments
from hydrotui.codes.pack_schema import AppliedPack, Code, MinimalRun
from hydrotui.codes.records import LaunchCommand
from hydrotui.codes.scan.profile import Argument, EntryPoint, Profile, ReadmeCommand

CONFIG = "{config}"

_MAX_CONFIG_BYTES = 1_000_000
_INTERPRETERS = {"python": "python", "shell": "bash"}
_SETTINGS_NAME = re.compile("conf|cfg|param|setting|namelist|nml|deck|card", re.I)
_CONFIG_NAME = re.compile(rf"{_SETTINGS_NAME.pattern}|input|in_?file|^(arg\w?\W?1\W?|\$?1)$", re.I)
_GUESSES = (  # the smallest harmless value, by an argument's name
    (re.compile(r"gpu|device|first|start", re.I), "0"),
    (re.compile(r"^n_?ev|events|count|seed|last|(^|_)end", re.I), "1"),
    (re.compile(r"^out|(^|_)out(put)?($|_)", re.I), "output"),
)
_PLACEHOLDER = re.compile(r"[<>\[\]{}$]|\.\.\.|path/to|your[_-]", re.I)
_FILE = re.compile(r"[\w./-]*[A-Za-z_][\w-]*\.[A-Za-z]\w*")
_FLAG = re.compile(r"--?[A-Za-z]")
_REDIRECTION = re.compile(r"\s1?>\s*(?!/dev/|\S*log\b)[\w./-]+\s*$")
_SHELL_SYNTAX = re.compile(r"\s(?:\d?>|\||&|;|#)")


def derive_launch(profile: Profile, knowledge: AppliedPack) -> LaunchCommand:
    """Return how the code starts, with the flags that its driver or main program declares."""
    run, library = knowledge.code.run, profile.library
    if library and not (run.driver or run.entry or run.values or run.arguments is not None):
        return LaunchCommand(
            reason=f"{library.module} is a library, so its pack needs a driver, as run.driver. "
            "This skill's references/driver.py is a draft, and the skill learn-a-code shows the rest."
        )
    if library and run.driver and not run.entry:
        run = run.model_copy(update={"entry": library.path})
    launch = _command(profile, run)
    if not (launch.driver and knowledge.pack):
        declared = next((each.arguments for each in profile.entry_points if each.path == launch.entry), ())
        flags = _flags(declared) if launch.interpreter or not launch.config else {}  # Boost and CLI11 read the config
        keys = {key.name for file in profile.config_files for key in file.keys} | set(run.set if launch.config else ())
        return launch.model_copy(update={"flags": {name: flags[name] for name in flags if name not in keys}})
    declared = driver_arguments(knowledge.pack.folder / run.driver)
    launch = launch.model_copy(update={"flags": _flags(declared)})
    given = {flag_of(launch, knowledge.code, key) for key in run.set}
    given.update(word.partition("=")[0] for word in launch.arguments)
    missing = tuple(each.name for each in declared if each.required and each.flags and given.isdisjoint(each.flags))
    if library:
        imports_from = "" if library.is_compiled else library.folder  # the unbuilt source would hide the installed one
        launch = launch.model_copy(update={"imports_from": imports_from, "config": run.config})
    return launch.model_copy(update={"missing": missing})


def flag_of(launch: LaunchCommand, code: Code, key: str) -> str:
    """Return the flag that sets a key, which is empty for a key of the config. In its name, _ may stand for -."""
    named = code.parameters[key].flag if key in code.parameters else ""
    return named or launch.flags.get(key) or launch.flags.get(key.replace("_", "-"), "")


def _flags(arguments: Sequence[Argument]) -> dict[str, str]:
    return {each.name: max(each.flags, key=len) for each in arguments if each.flags and each.takes_value}


def _command(profile: Profile, run: MinimalRun) -> LaunchCommand:
    entry = _entry(profile, run)
    if entry is None:
        return LaunchCommand(reason="The scan found no main program. Name its source file as the pack's run.entry.")
    shown = [each for each in profile.readme_commands if each.kind == "run"]
    own = [_placed(profile, entry, each) for each in shown if each.entry_point == entry.path]
    judged = [(each, *_judge(profile, entry, each)) for each in own]
    sound = [(each, words) for each, words, faults in judged if not faults]
    stale = [f"{_cited(each)} {' and '.join(faults)}." for each, _, faults in judged if faults and not sound][:2]
    if not own:
        stale = [f"{_cited(each)} starts no program of this source." for each in shown if not each.entry_point][:2]
    interpreter = _INTERPRETERS.get(entry.language, "")
    program = entry.path if interpreter else run.program or entry.target or PurePosixPath(entry.path).stem
    config = run.config or next((each.path for each in profile.config_files), "")
    launch = LaunchCommand(
        entry=entry.path, interpreter=interpreter, program=program, folder=run.folder or ".", config=config
    )

    if run.driver and interpreter:
        reason = " ".join([f"The pack's {run.driver} drives {entry.path}.", *stale])
        driven = {"driver": f"{{pack}}/{run.driver}", "arguments": run.arguments or (), "origin": "pack"}
        return launch.model_copy(update=driven | {"reason": reason})
    if run.arguments is not None:
        faults = argument_faults(entry, run.arguments, run.files.get(config) or _text(profile, config))
        doubt = [f"By the scan, it {' and '.join(faults)}."] if faults else []
        reason = " ".join(["The pack gives the arguments.", *doubt, *stale])
        return launch.model_copy(update={"arguments": run.arguments, "origin": "pack", "reason": reason})
    for command, words in sound:
        named = [word for word in words if _from_top(command.folder, word) in _config_paths(profile)]
        if run.values or (run.config and not named and _config_argument(entry)):
            continue  # it would pass over what the pack asks for
        config = run.config or (_from_top(command.folder, named[0]) if named else config)
        return launch.model_copy(
            update={
                "arguments": tuple(CONFIG if word in named[:1] else word for word in words),
                "folder": run.folder or command.folder,
                "prints": bool(_REDIRECTION.search(command.command)),
                "config": config,
                "origin": "README",
                "reason": f"{_cited(command)} agrees with the arguments that {entry.path} requires.",
            }
        )
    arguments, guessed, missing = _rebuilt(entry, run, has_config=bool(config))
    why = stale or ["The pack gives the values." if sound else "The README shows no command for it."]
    required = ", ".join(each.name for each in entry.arguments if each.required) or "no argument"
    why.append(f"Built from {entry.path}, which requires {required}.")
    if guessed:
        why.append(f"Guessed from the names: {', '.join(guessed)}.")
    derived = {"arguments": arguments, "missing": missing, "origin": "source", "reason": " ".join(why)}
    return launch.model_copy(update=derived | {"folder": run.folder or _home(profile, entry, config, arguments)})


def command_line(launch: LaunchCommand) -> str:
    """Return the command as users are shown it, with paths from the top of the checkout."""
    words = [word.replace(CONFIG, launch.config) for word in launch.arguments]
    return shlex.join(filter(None, [launch.interpreter, launch.driver or launch.program, *words]))


def argument_faults(entry: EntryPoint, words: Sequence[str], config: str = "") -> list[str]:
    """Return what the source would not accept, as predicates. `config` is the text of the config that is named."""
    options = {flag: argument for argument in entry.arguments for flag in argument.flags}
    faults, given, positional, rest = [], set(), 0, iter(words)
    for word in rest:
        flag, equals, _ = word.partition("=")
        if not _FLAG.match(word):
            positional += 1
        elif option := options.get(flag):
            given.add(option.name)
            if option.takes_value and not equals:
                next(rest, None)
        elif options or (entry.arguments and entry.language == "python"):
            return [f"passes {flag}, which {entry.path} does not take"]
        else:
            return []  # the scan saw no options, so it cannot tell a value from an argument
    reader = _config_argument(entry)
    if reader and reader.name in given and entry.language not in _INTERPRETERS:  # Boost and CLI11 merge the two
        given.update(re.findall(r"^\s*([\w-]+)\s*=", config, re.M))
    lacking = [each for each in entry.arguments if each.required and each.name not in given]
    required = [each.name for each in lacking if not each.flags]
    if positional < len(required):
        faults.append(f"gives {positional} of the {len(required)} arguments required ({', '.join(required)})")
    elif entry.arguments and positional > len(entry.positionals):
        faults.append(f"gives {positional} arguments where {len(entry.positionals)} are read")
    if absent := [each.flags[-1] for each in lacking if each.flags]:
        faults.append(f"lacks the required {', '.join(absent)}")
    return faults


def _entry(profile: Profile, run: MinimalRun) -> EntryPoint | None:
    if run.entry:
        kinds = {".py": "python", ".sh": "shell"}
        unseen = {"path": run.entry, "line": 1, "score": 0, "language": kinds.get(PurePosixPath(run.entry).suffix, "c")}
        return next((each for each in profile.entry_points if each.path == run.entry), None) or EntryPoint(**unseen)
    return next((each for each in profile.entry_points[:3] if each.parses), next(iter(profile.entry_points), None))


def _judge(profile: Profile, entry: EntryPoint, command: ReadmeCommand) -> tuple[list[str], list[str]]:
    """Return the arguments of a README's command, and what is wrong with them."""
    try:
        words = shlex.split(_SHELL_SYNTAX.split(command.command)[0])
    except ValueError:
        return [], ["has an unclosed quote"]
    names = (PurePosixPath(entry.path).name, PurePosixPath(entry.path).stem, entry.target)
    place = next((i for i, word in enumerate(words) if PurePosixPath(word).name in names), None)
    if place is None:
        return [], ["does not name the program"]
    words = words[place + 1 :]
    if any(word in ("-h", "--help", "--version", "--bibtex", "--cite", "--license") for word in words):
        return words, ["runs nothing"]
    declared = {each.name for each in entry.arguments}
    if blanks := [word for word in words if _PLACEHOLDER.search(word) or word in declared]:
        return words, [f"has the placeholder {blanks[0]}"]
    absent, config = [], ""
    suffixes = {PurePosixPath(path).suffix for path in _config_paths(profile)} - {".dat", ".txt"}
    reader = _config_argument(entry) if profile.config_files else None
    for place, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        is_input = bool(_FILE.fullmatch(word)) and PurePosixPath(word).suffix in suffixes
        is_input &= not re.match("--?o", before)
        if reader and re.search("[A-Za-z]", word) and "=" not in word:
            plain = not any(map(_FLAG.match, words[: place + 1]))
            is_input |= before in reader.flags or (plain and entry.positionals[place : place + 1] == (reader,))
        if is_input and not (Path(profile.root) / _from_top(command.folder, word)).exists():
            absent.append(f"names {word}, which is not in the checkout")
        elif reader and before in reader.flags:
            config += _text(profile, _from_top(command.folder, word)) + "\n"
    return words, absent or argument_faults(entry, words, config)  # an absent config may hold what seems to lack


def _text(profile: Profile, path: str) -> str:
    """Return the text of a small file of the checkout, or else an empty one."""
    root = Path(profile.root).resolve()
    with contextlib.suppress(OSError, RuntimeError, ValueError):
        file = (root / path).resolve()
        if file.is_relative_to(root) and file.is_file() and file.stat().st_size < _MAX_CONFIG_BYTES:
            return file.read_text(errors="replace")
    return ""


def _rebuilt(
    entry: EntryPoint, run: MinimalRun, *, has_config: bool
) -> tuple[tuple[str, ...], list[str], tuple[str, ...]]:
    reader = _config_argument(entry) if has_config else None
    wanted = [each for each in entry.arguments if each.required or each.name in run.values or each is reader]
    last = max((i for i, each in enumerate(entry.positionals) if each in wanted), default=-1)
    words, guessed, missing = [], [], []
    for argument in (*entry.positionals[: last + 1], *(each for each in wanted if each.flags)):
        value = run.values.get(argument.name, CONFIG if argument is reader else argument.default)
        if value is None and argument.takes_value:
            value = next((guess for name, guess in _GUESSES if name.search(argument.name)), None)
            if value is None:
                missing.append(argument.name)
            else:
                guessed.append(f"{argument.name} = {value}")
        words += [*argument.flags[-1:], *([value or argument.name.upper()] if argument.takes_value else [])]
    return tuple(words), guessed, tuple(missing)


def _config_argument(entry: EntryPoint) -> Argument | None:
    """Return the argument that names the config. One named for settings goes before one named for input."""
    named = [each for each in entry.arguments if each.takes_value and _CONFIG_NAME.search(each.name)]
    return min(named, key=lambda each: bool(each.flags) and not _SETTINGS_NAME.search(each.name), default=None)


def _home(profile: Profile, entry: EntryPoint, config: str, arguments: Sequence[str]) -> str:
    """Return the folder to start in: that of the config, if the program is not told where it is."""
    beside = entry.language in _INTERPRETERS and posixpath.dirname(config) == posixpath.dirname(entry.path)
    if config in _config_paths(profile) and (beside or CONFIG not in arguments):
        return posixpath.dirname(config) or "."
    return "."


def _config_paths(profile: Profile) -> list[str]:
    return [each.path for each in profile.config_files]


def _placed(profile: Profile, entry: EntryPoint, command: ReadmeCommand) -> ReadmeCommand:
    """Return the command with the folder that is meant, which READMEs often leave unsaid."""
    folder, script = posixpath.normpath(command.folder), PurePosixPath(entry.path)
    if folder.startswith(("..", "/", "~")) or folder in ("doc", "docs"):
        folder = "."
    if entry.language in _INTERPRETERS and {script.name, f"./{script.name}"} & set(command.command.split()):
        folder = str(script.parent)
    elif folder == "." and any(word.startswith("../") for word in command.command.split()[1:]):
        above = [word for word in command.command.split()[1:] if word.startswith("../")]
        earlier = [each for each in profile.readme_commands if each.path == command.path and each.line < command.line]
        for entered in [*(each.folder for each in reversed(earlier)), "build"]:
            paths = [path for word in above if not (path := _from_top(entered, word)).startswith(("..", "/", "~"))]
            if any((Path(profile.root) / path).exists() for path in paths):
                folder = entered
                break
    return command.model_copy(update={"folder": folder})


def _from_top(folder: str, word: str) -> str:
    return posixpath.normpath(posixpath.join(folder, word))


def _cited(command: ReadmeCommand) -> str:
    return f"`{command.command}` ({command.path}:{command.line})"
