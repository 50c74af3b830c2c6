"""Find what must be installed, with the versions that the checkout asks for."""

import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from posixpath import basename

from hydrotui.codes.scan.checkout import Checkout, role, stem
from hydrotui.codes.scan.findings import SourceFacts, line_finder
from hydrotui.codes.scan.profile import Dependency

_REQUIREMENT = re.compile(r"\s*([A-Za-z][\w.-]*)\s*(?:\[[^\]]*\])?\s*((?:[<>=!~]=*\s*\d[\w.*+!-]*\s*,?\s*)*)(;.*)?")
_PYTHON_2 = {
    *("ConfigParser", "StringIO", "cStringIO", "cPickle", "Queue", "commands", "urllib2", "urlparse", "Tkinter"),
    *("__builtin__", "exceptions", "imp", "distutils", "sets", "thread"),
}
_MODULES = {"pyyaml": "yaml", "scikit_learn": "sklearn", "pillow": "PIL", "opencv_python": "cv2"}
_LIBRARIES = {
    r"gsl/.*": "GSL",
    r"boost/.*": "Boost",
    r"(hdf5|H5Cpp)\.h": "HDF5",
    r"mpi\.h": "MPI",
    r"fftw3\.h": "FFTW",
    r"(CL|OpenCL)/.*": "OpenCL",
    r"Eigen/.*": "Eigen3",
    r"zlib\.h": "zlib",
}


def find_dependencies(
    checkout: Checkout, built: list[Dependency], live: list[SourceFacts], core: set[str]
) -> list[Dependency]:
    """Return the dependencies. Only those of `core`, the files of the main program, are required."""
    found: dict[tuple[bool, str], Dependency] = {}
    pins: list[Dependency] = []
    for need in [*built, *_declared(checkout), *_imported(checkout, live, core), *_cloned(checkout)]:
        key = (need.kind == "python", need.name.lower().replace("-", "_"))
        known = found.setdefault(key, need)
        if _strength(need) > _strength(known):
            found[key] = need.model_copy(update={"required": need.required or known.required})
        elif _strength(need) == 2 and need.version != known.version:
            pins.append(need)  # two pins that disagree are both reported
        elif need.required and not known.required:
            found[key] = known.model_copy(update={"required": True})
    return sorted([*found.values(), *pins], key=lambda need: (not need.required, need.name.lower()))


def _strength(need: Dependency) -> int:
    return 0 if need.version is None else 2 if need.version.startswith("==") else 1


def _requirements(rows: Iterable[object], path: str, text: str, required: bool) -> Iterator[Dependency]:
    for row in rows:
        if isinstance(row, str) and (match := _REQUIREMENT.fullmatch(row)):
            version = re.sub(r"^=(?!=)(.*?)(\.\*)?$", r"==\1.*", match[2].replace(" ", ""))  # conda's "=1.2"
            name = _MODULES.get(match[1].lower().replace("-", "_"), match[1])
            line = text.count("\n", 0, max(0, text.find(row))) + 1
            needed = required and not match[3]
            yield Dependency(path=path, line=line, name=name, kind="python", version=version or None, required=needed)


def _declared(checkout: Checkout) -> Iterator[Dependency]:
    for path in checkout.files:
        name = path.rpartition("/")[2]
        if not name.startswith(("requirements", "pyproject", "setup.py", "environment.y")) or role(path) != "main":
            continue
        text, top = checkout.text(path), "/" not in path
        if name.endswith(".txt"):
            rows = [re.sub(r"\s*(#|\\|--hash).*", "", row) for row in text.split("\n")]
            yield from _requirements(rows, path, text, top and name == "requirements.txt")
        elif name.startswith("environment"):
            rows = re.findall(r"^\s*-\s*([\w.-]+[<>=][^\s#]*)", text, re.M)
            yield from _requirements(rows, path, text, required=False)
        elif name == "setup.py":
            for listing in re.findall(r"install_requires\s*=\s*\[(.*?)\]\s*[,)]", text, re.S):
                yield from _requirements(re.findall(r"""['"]([^'"]+)['"]""", listing), path, text, top)
        elif name == "pyproject.toml":
            try:
                yield from _requirements(tomllib.loads(text)["project"]["dependencies"], path, text, top)
            except (tomllib.TOMLDecodeError, KeyError, TypeError):
                continue


def _imported(checkout: Checkout, live: list[SourceFacts], core: set[str]) -> Iterator[Dependency]:
    own = {part for path in checkout.sources for part in (*path.split("/")[:-1], stem(path))}
    own |= {basename(path).partition(".")[0] for path in checkout.files if path.endswith((".pyx", ".so"))}
    headers = {basename(path) for path in checkout.sources}
    for source in live:
        for name, line, optional in source.imports:
            if checkout.sources[source.path] == "python":
                module = name.partition(".")[0]
                if module and module not in own and module not in sys.stdlib_module_names and module not in _PYTHON_2:
                    required = source.path in core and not optional
                    yield Dependency(path=source.path, line=line, name=module, kind="python", required=required)
            elif basename(name) not in headers:
                for pattern, library in _LIBRARIES.items():
                    if re.fullmatch(pattern, name):  # it may stand under an #ifdef: the build says what is required
                        yield Dependency(path=source.path, line=line, name=library, kind="library", required=False)


def _cloned(checkout: Checkout) -> Iterator[Dependency]:
    """Yield the other codes that a script clones at one tag or commit."""
    for path in [path for path, language in checkout.sources.items() if language == "shell"][:500]:
        text = re.sub(r"(^|\s)#.*", r"\1", checkout.text(path))
        if "clone" not in text:
            continue
        for variable, value in re.findall(r"""^\s*(\w+)=["']?([\w./:@-]+)["']?\s*$""", text, re.M):
            text = re.sub(rf"\$\{{{variable}\}}|\${variable}\b", value, text)
        for clone in re.finditer(r"git\s+clone\b(.*)((?:\n(?!.*git\s+clone).*){0,12})", text):
            address = re.search(r"(?:://|@)\S*/([\w.-]+?)(?:\.git)?/?[\"']?(?:\s|$)", clone[1])
            pin = re.search(r"git\s+(?:checkout|reset)\s+(?:-b\s+\S+\s+|--?\w+\s+)*[\"']?([\w./-]+)", clone[0])
            pin = pin or re.search(r"git\s+clone\b.*\s(?:-b|--branch)[\s=]+[\"']?([\w./-]+)", clone[0])
            if address and pin and re.search(r"\d", pin[1]):  # a branch is no pin
                line, tag = line_finder(text)(clone.start() + pin.start(1)), f"=={pin[1]}"
                yield Dependency(path=path, line=line, name=address[1], kind="library", version=tag, required=False)
