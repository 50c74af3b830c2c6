"""Identify a checkout's version by a digest of what people wrote in it, and its commit, read without git."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import basename

from hydrotui.codes.scan.checkout import MAKEFILES, MAX_BYTES, Checkout, is_readme, read_bytes, suffix
from hydrotui.codes.scan.profile import Fingerprint

MAX_HASHED = 30_000  # files, shallowest first

_BUILD_FILES = {*MAKEFILES, "CMakeLists.txt", "pyproject.toml", "requirements.txt", "Makefile.am", "configure.ac"}
_OTHER_SOURCES = {".cl", ".pyx", ".pxd", ".inc", ".mk", ".cmake"}
_GENERATED = re.compile(
    rb"^\W*(this (file|code) (is|was|has been) |file |cmake |auto-?|automatically )*generated\b", re.I | re.M
)
_CMAKE_PRODUCT = re.compile(r"(^|/)(cmake_install|CTestTestfile|CPack\w*Config)\.cmake$|(^|/)(lib|share)\w*/.*\.cmake$")
_COMMIT = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")


def identify(checkout: Checkout) -> Fingerprint:
    """Return the fingerprint. A file counts by name and bytes, not folder, so an installed copy changes nothing."""
    marks = set()
    for path in list(_written_by_hand(checkout))[:MAX_HASHED]:
        data = checkout.start(path, MAX_BYTES)
        if not is_generated(data):
            marks.add(hashlib.sha256(basename(path).encode() + b"\0" + data).digest())
    digest = hashlib.sha256(b"".join(sorted(marks))).hexdigest()
    try:
        return Fingerprint(digest=digest, files=len(marks), commit=_commit(checkout.root / ".git"))
    except LookupError as reason:
        return Fingerprint(digest=digest, files=len(marks), no_commit=str(reason))
    except OSError as error:
        return Fingerprint(digest=digest, files=len(marks), no_commit=f"its .git cannot be read: {error.strerror}")


def is_generated(data: bytes) -> bool:
    return bool(_GENERATED.search(data[:300]))


def _written_by_hand(checkout: Checkout) -> Iterator[str]:
    """Yield the files that people wrote, less settings and data, which runs write, and job scripts in no README."""
    made = _made_by_the_build(checkout)
    readmes = "".join(checkout.text(path) for path in checkout.files if "/" not in path and is_readme(path))
    only_shell = set(checkout.sources.values()) == {"shell"}
    for path in checkout.files:
        name, language = basename(path), checkout.sources.get(path)
        if name in made or f"{path}.in" in checkout.present or _CMAKE_PRODUCT.search(path):
            continue
        if language == "shell":
            if only_shell or name in readmes:
                yield path
        elif (
            language
            or name in _BUILD_FILES
            or suffix(path) in _OTHER_SOURCES
            or (name.endswith(".in") and suffix(name[:-3]) in (".h", ".hpp", ".py", ".f90"))
            or (is_readme(path) and "/" not in path)
        ):
            yield path


def _made_by_the_build(checkout: Checkout) -> set[str]:
    """Return the names of sources that a build file writes, such as a header with the version."""
    made: set[str] = set()
    for path in checkout.named("CMakeLists.txt")[:2000]:
        pattern = r"(?:configure_file\s*\(\s*\S+\s+|file\s*\(\s*WRITE\s+|\bOUTPUT\s+)\"?([^\s\")]+)(?![^)]*COPYONLY)"
        made.update(re.findall(pattern, checkout.text(path), re.I))
    for path in checkout.named(*MAKEFILES)[:2000]:
        text = checkout.text(path)
        if not is_generated(text[:300].encode()):
            made.update(re.findall(r"^(\S+\.\w+)\s*:(?!=).*\n\t", text, re.M))
            made.update(re.findall(r"^\t.*>\s*(\S+\.\w+)", text, re.M))
    return {basename(name) for name in made}


def _commit(git: Path) -> str:
    def line(path: Path) -> str:
        return read_bytes(path, 4096).decode(errors="replace").replace("\0", "").strip()

    if not git.exists():
        raise LookupError("the folder has no .git, so it is not the top of a git checkout")
    if git.is_file():  # a worktree or a submodule
        git = git.parent / line(git).removeprefix("gitdir: ")
    head = line(git / "HEAD")
    if (git / "commondir").exists():
        git = git / line(git / "commondir")
    if head.startswith("ref: "):
        branch = head.removeprefix("ref: ")
        if (git / branch).exists():
            head = line(git / branch)
        elif (git / "packed-refs").exists():
            packed = read_bytes(git / "packed-refs", 50_000_000).decode(errors="replace").splitlines()
            head = next((row.split()[0] for row in packed if row.endswith(f" {branch}")), "")
    if not _COMMIT.fullmatch(head):
        raise LookupError("its HEAD leads to no commit that can be read from plain files")
    return head
