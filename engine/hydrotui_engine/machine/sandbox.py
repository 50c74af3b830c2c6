"""All code that is not hydrotui's own runs in this bubblewrap sandbox.

command = View(readable=(tables,), writable=(scratch,)).command(["./simulate"])  # if not sandbox_fault()
"""

import functools
import importlib.util
import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ConfigDict, field_validator

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.config.user_settings import read_section, settings_file

HIDE_VARIABLE = "HYDROTUI_HIDE"  # further paths to hide, separated as in PATH
INSIDE_VARIABLE = "HYDROTUI_SANDBOXED"  # set for what runs in the sandbox

_PACKAGES = ("hydrotui", "hydrotui_engine", "hydrotui_packs")
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/etc/localtime", "/etc/passwd", "/etc/group"),
    *("/etc/matplotlibrc", "/etc/texmf", "/var/lib/texmf"),
)
_SECRETS_AT_HOME = (  # these matter where a visible folder holds the home folder
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".globus", ".config", ".local/share/keyrings"),
    *(".netrc", ".git-credentials", ".pypirc", ".env", ".cache/huggingface/token"),
    *(".bashrc", ".bash_profile", ".bash_history", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zsh_history"),
)
_GPU_DEVICES = ("nvidia*", "dri", "kfd", "dxg")  # in /dev: NVIDIA's, Mesa's, AMD's ROCm, and WSL's
_GPU_FILES = ("/sys", "/etc/OpenCL", "/etc/vulkan", "/etc/glvnd", "/etc/nvidia", "/run/opengl-driver")


class FileSettings(Section):
    """This is the table `[files]` of the user's settings."""

    model_config = ConfigDict(strict=False)  # so that text is taken for a path

    readable: tuple[Path, ...] = key((), "folders that a model and sandboxed code may read, beside their own")
    hidden: tuple[Path, ...] = key((), "paths that a model may not see, even in the workspace or a readable folder")

    @field_validator("readable", "hidden")
    @classmethod
    def _absolute(cls, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        expanded = tuple(Path(os.path.expanduser(path)) for path in paths)  # noqa: PTH111 (raises for no user)
        if not all(path.is_absolute() for path in expanded):
            raise ValueError("each path must begin with / or ~/")
        return expanded


@dataclass(frozen=True)
class View:
    """A view is what a sandboxed program sees beside the system, this Python and the user's `readable` folders."""

    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    gpu: bool = False
    home: Path = Path("/tmp")  # its HOME, by default empty and its own

    def widened(self, *, readable: Iterable[Path] = (), writable: Iterable[Path] = ()) -> "View":
        return replace(self, readable=(*self.readable, *readable), writable=(*self.writable, *writable))

    def command(self, command: Sequence[str], environment: Mapping[str, str]) -> list[str]:
        """Return the command under bubblewrap. It starts in the caller's folder, if it can see that.

        Those of the user's variables in its `environment` are unset that name what it cannot see.
        """
        chosen = read_section("files", FileSettings).readable
        readable = [*self.readable, *chosen, *map(Path, _GPU_FILES if self.gpu else ())]
        visible = [real(path) for path in (*system_folders(), *readable, *self.writable) if os.path.exists(path)]  # noqa: PTH110
        secrets = [*hidden_paths(), *(path / ".env" for path in visible)]
        hidden = [path for path in secrets if os.path.exists(path) and any(map(path.is_relative_to, visible))]  # noqa: PTH110
        mounts = {path: ["--ro-bind", str(path)] for path in visible if not set(hidden).isdisjoint(path.parents)}
        mounts |= {real(path): ["--bind", str(real(path))] for path in self.writable}
        words = [*bubblewrap([*readable, *self.writable]), *mount_words(mounts, hidden)]
        words += ["--setenv", "HOME", str(real(self.home)), "--setenv", "TMPDIR", "/tmp"]
        words += ["--setenv", "PYTHONUSERBASE", site.getuserbase()]
        for name, value in environment.items():
            if name.startswith(("XDG_", "DISPLAY", "HYDROTUI_CONFIG")) and value == os.environ.get(name):
                words += ["--unsetenv", name]
        for pattern in _GPU_DEVICES if self.gpu else ():
            words += [word for device in Path("/dev").glob(pattern) for word in ("--dev-bind", *[str(device)] * 2)]
        return [*words, "--", *command]


@functools.cache
def sandbox_fault() -> str:
    """Return the reason why programs would run without a sandbox here, or an empty string."""
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed" if sys.platform == "linux" else "bubblewrap exists only on Linux"
    trial = [*bubblewrap(), "--", sys.executable, "-S", "-c", ""]
    needed = {name: value for name, value in os.environ.items() if name in ("PATH", "LD_LIBRARY_PATH")}
    try:
        answer = subprocess.run(
            trial, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", env=needed, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not work here ({type(error).__name__})"
    return f"bubblewrap does not work here ({' '.join(answer.stderr.split())[:200]})" if answer.returncode else ""


def confinement_text(limit: str) -> str:
    """Return the sentence on the sandbox for an approval. `limit` is as in "it writes only in its copy"."""
    if fault := sandbox_fault():
        return f"NOT SANDBOXED, as {fault}: it can reach the network and change any of your files."
    return f"Sandboxed: no network, and {limit}."


def bubblewrap(readable: Iterable[Path] = ()) -> list[str]:
    """Return bwrap's arguments for a machine that has only the system's programs, this Python and `readable`."""
    wanted = [Path(os.path.normpath(path)) for path in (*system_folders(), *readable)]
    wanted = [path for path in wanted if os.path.exists(path)]  # noqa: PTH110 (never raises)
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    words += ["--setenv", INSIDE_VARIABLE, "1", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    every = {*wanted, *map(real, wanted)}
    for path in sorted(path for path in every if every.isdisjoint(path.parents)):
        words += ["--ro-bind" if real(path) == path else "--symlink", str(real(path)), str(path)]
    return words


def mount_words(mounts: dict[Path, list[str]], hidden: Sequence[Path]) -> list[str]:
    """Return bwrap's arguments for these mounts, the deeper over the shallower, with an empty one on hidden paths."""
    mounts = mounts | {path: ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull] for path in hidden}
    words = [word for path in sorted(mounts) for word in (*mounts[path], str(path))]
    return [*words, *(word for path in (*filter(Path.is_dir, hidden), "/") for word in ("--remount-ro", str(path)))]


def hidden_paths() -> list[Path]:
    """Return the paths that no model or sandboxed program may see: settings, secrets, and what the user has named."""
    named = map(Path, filter(None, os.environ.get(HIDE_VARIABLE, "").split(os.pathsep)))
    secrets = (Path.home() / name for name in _SECRETS_AT_HOME)
    return list(map(real, [settings_file(), *secrets, *read_section("files", FileSettings).hidden, *named]))


def is_too_wide(folder: Path) -> bool:
    """Say whether a folder holds the user's home, or other programs' sockets, and so is never shown unasked."""
    shared = (Path.home(), Path("/tmp"), Path("/var/tmp"), Path("/run"), Path("/dev"), Path("/proc"))
    return any(real(path).is_relative_to(real(folder)) for path in shared)


def system_folders() -> list[Path]:
    return [*map(Path, _SYSTEM), *python_folders()]


def python_folders() -> list[Path]:
    """Return the folders that this Python needs in order to run, with all that is installed in it."""
    prefixes = (sys.prefix, sys.base_prefix, sys.exec_prefix, *site.getsitepackages(), site.getusersitepackages())
    return [*map(Path, dict.fromkeys(prefixes)), *package_folders()]


def package_folders() -> list[Path]:
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    return [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]


def real(path: Path) -> Path:
    """Return the path with its links resolved. Unlike `Path.resolve`, it never raises for a loop of links."""
    return Path(os.path.realpath(path))
