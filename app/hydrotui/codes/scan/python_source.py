"""Read Python through `ast`. A file that does not parse, as in Python 2, is mended line by line first."""

import ast
import re
import warnings
from collections.abc import Iterator

from hydrotui.codes.scan.findings import Import, Lookup, SourceFacts

_PYTHON_2 = [
    (r"(^[ \t]*|[:;][ \t]*)(?:print|exec)(?:[ \t]*>>|[ \t]+(?=[^\s(=])|(?=['\"]))", r"\1_ = "),
    (r"^([ \t]*except [\w.]+|[ \t]*except \(.*\)), *(\w+):", r"\1 as \2:"),
    (r"^([ \t]*raise \w+),", r"\1;"),
    (r"<>", "!="),
]
_WRITERS = {"savetxt", "save", "savez", "savez_compressed", "savefig", "to_csv", "to_hdf", "tofile"}
_SWITCHES = {"store_true", "store_false", "store_const", "count", "help", "version"}


def read_python(path: str, text: str) -> SourceFacts:
    found = SourceFacts(path)
    tree = parse_python(text, found)
    if tree is None:
        if guard := re.search(r"^if\s+__name__\s*==", text, re.M):
            found.main = text.count("\n", 0, guard.start()) + 1
        return found
    _Module(tree, found).read()
    return found.finish()


def parse_python(text: str, found: SourceFacts) -> ast.Module | None:
    for _ in range(max(3, min(30, 600_000 // (len(text) + 1)))):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(text)
        except SyntaxError as error:
            if found.syntax_error is None:
                found.syntax_error = (error.lineno or 1, error.msg)
                text = text.expandtabs(8)
                for old, new in _PYTHON_2:
                    text = re.sub(old, new, text, flags=re.M)
                continue
            lines = text.split("\n")
            index = min(error.lineno or 1, len(lines)) - 1
            line = lines[index]
            indent = line[: len(line) - len(line.lstrip())]
            mended = indent + ("if _:" if line.rstrip().endswith(":") else "pass")
            lines[index] = "" if mended == line else mended
            text = "\n".join(lines)
        except (ValueError, RecursionError, MemoryError):
            found.syntax_error = (1, "too deeply nested")
            break
    return None


def _string(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _value(node: ast.AST | None) -> str | None:
    if isinstance(node, ast.Call) and len(node.args) == 1 and re.search(r"\b(float|int)\d*$", _dotted(node.func)):
        return _value(node.args[0])
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and (value := _value(node.operand)):
        return f"-{value}"
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float):
        return str(node.value).encode(errors="replace").decode()
    return None


def _dotted(node: ast.AST) -> str:
    """Return the names that lead to a value: `self.cfg["a"].get` gives `self.cfg.get`."""
    names = []
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        if isinstance(node, ast.Attribute):
            names.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(names)])


def _section(node: ast.AST) -> str:
    keys = []
    while isinstance(node, ast.Subscript) and (key := _string(node.slice)):
        keys.append(key)
        node = node.value
    return ".".join(reversed(keys))


class _Module:
    def __init__(self, tree: ast.Module, found: SourceFacts) -> None:
        self.tree, self.found = tree, found
        self.nodes: list[ast.AST] = [tree]
        self.parents: dict[ast.AST, ast.AST] = {}
        self.values: dict[str, list[ast.Assign]] = {}
        self.argv = {"sys.argv": 0, "argv": 0}  # the names of the command line, with the index of their first word
        for node in self.nodes:
            for child in ast.iter_child_nodes(node):
                self.parents[child] = node
                self.nodes.append(child)
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name | ast.Attribute):
                self.values.setdefault(_dotted(node.targets[0]), []).append(node)
                if (first := self._tail(node.value)) is not None:
                    self.argv[_dotted(node.targets[0])] = first
            elif isinstance(node, ast.Call) and node.args and (first := self._tail(node.args[0])) is not None:
                for function in tree.body:
                    if isinstance(function, ast.FunctionDef) and function.name == _dotted(node.func):
                        self.argv.update({argument.arg: first for argument in function.args.args[:1]})

    def _tail(self, node: ast.AST) -> int | None:
        """Return n for `sys.argv[n:]`."""
        if isinstance(node, ast.Attribute) and _dotted(node) == "sys.argv":
            return 0
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice) and _dotted(node).endswith("argv"):
            first = _value(node.slice.lower) or "0"
            return int(first) if first.isdecimal() else None
        return None

    def _above(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        while node in self.parents:
            yield self.parents[node], node
            node = self.parents[node]

    def read(self) -> None:
        found = self.found
        for node in sorted((node for node in self.nodes if hasattr(node, "lineno")), key=_place):
            if isinstance(node, ast.Call):
                self._call(node)
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
                self._index(node)
            elif isinstance(node, ast.Compare):
                self._comparison(node)
            elif isinstance(node, ast.Dict):
                self._table(node)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple):
                self._unpacking(node, node.targets[0])
            elif (text := _string(node)) and len(text) < 80:
                found.strings.add(text)
        calls = [node for node in self.tree.body if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)]
        calls = [node for node in calls if not re.match(r"sys\.path|warnings|logging|matplotlib", _dotted(node.value))]
        loops = [node for node in self.tree.body if isinstance(node, ast.For | ast.With | ast.While)]
        if found.main is None and (calls or loops or found.path.endswith("__main__.py")):
            found.main = min((node.lineno for node in [*calls, *loops]), default=1)
            found.bare = not (found.finish().arguments or found.path.endswith("__main__.py"))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        optional = not isinstance(self.parents[node], ast.Module)
        prefix = ""
        if isinstance(node, ast.ImportFrom):
            prefix = "." * node.level + (f"{node.module}." if node.module else "")
        self.found.imports += [Import(prefix + alias.name, node.lineno, optional) for alias in node.names]

    def _call(self, node: ast.Call) -> None:
        found, name = self.found, _dotted(node.func)
        last = name.rpartition(".")[2]
        keywords = {keyword.arg: keyword.value for keyword in node.keywords}
        first, second, third = [*node.args, None, None, None][:3]
        key = _string(first)
        if last in ("add_argument", "add_option") or name in ("click.option", "click.argument"):
            self._option(node, keywords)
        elif last == "parse_known_args":
            found.shares_arguments = True
        elif last in ("getopt", "gnu_getopt"):
            found.short_options(_string(second) or "", node.lineno)
            for word in filter(None, map(_string, getattr(third, "elts", ()))):
                flag = word.rstrip("=")
                found.option(flag, (f"--{flag}",), node.lineno, takes_value=word != flag)
        elif key and (last == "getenv" or name.endswith("environ.get")):
            found.parameter(key, node.lineno, "environment", _value(second))
        elif last in ("write_text", "write_bytes") and isinstance(node.func, ast.Attribute):
            found.output(self._pattern(node.func.value), node.lineno)
        elif last in ("open", "File", "Dataset") or last in _WRITERS:
            mode = _string(second) or _string(keywords.get("mode")) or ""
            if last == "open" and isinstance(node.func, ast.Attribute) and re.fullmatch(r"[wax]b?", key or ""):
                found.output(self._pattern(node.func.value), node.lineno)
            elif first and (last in _WRITERS or re.fullmatch(r"[wax][bt+-]*", mode)):
                found.output(self._pattern(first), node.lineno)
        elif words := [index for index, argument in enumerate(node.args[:2]) if _string(argument)]:
            first, second, third = [*node.args[words[0] :], None, None][:3]
            named = _value(keywords.get("fallback") or keywords.get("default")) or self._rescue(node)
            section = _section(node.func.value) if isinstance(node.func, ast.Attribute) else ""
            key, line, default = _string(first) or "", _place(first or node)[0], named or _value(second)
            found.lookup(Lookup("call", name, key, line, section, default, _string(second), named or _value(third)))

    def _rescue(self, node: ast.AST) -> str | None:
        """Return the value that `except` assigns when the one statement of a `try` fails."""
        for parent, child in self._above(node):
            if isinstance(parent, ast.Try) and parent.body == [child] and parent.handlers:
                rescue = parent.handlers[0].body[-1]
                if isinstance(rescue, ast.Assign):
                    value = rescue.value
                    return _value(value.elts[0] if isinstance(value, ast.Tuple) and value.elts else value)
        return None

    def _option(self, node: ast.Call, keywords: dict[str | None, ast.expr]) -> None:
        words = [word for word in map(_string, node.args) if word and word.isprintable()]
        if not words:
            return
        flags = tuple(word for word in words if word.startswith("-"))
        count = _value(keywords.get("nargs")) or ""
        default = keywords.get("default")
        if isinstance(default, ast.Name) and default.id in self.values:
            default = self.values[default.id][0].value
        required = _value(keywords.get("required")) == "True" if flags else count not in ("?", "*") and not default
        switch = _string(keywords.get("action")) in _SWITCHES or "is_flag" in keywords
        name = max(flags or words, key=len).lstrip("-")
        for _ in range(min(int(count), 9) if count.isdecimal() and not flags else 1):
            self.found.option(name, flags, node.lineno, _value(default), required=required, takes_value=not switch)

    def _index(self, node: ast.Subscript) -> None:
        name, parent = _dotted(node.value), self.parents[node]
        key, number = _string(node.slice), _value(node.slice) or ""
        if key and name.endswith("environ"):
            if key.isprintable():
                self.found.parameter(key, node.lineno, "environment")
        elif key:
            leads_on = isinstance(parent, ast.Subscript) and _string(parent.slice)
            if not leads_on and not (isinstance(parent, ast.Attribute) and parent.attr.startswith("get")):
                self.found.lookup(Lookup("index", name, key, node.lineno, _section(node.value), self._rescue(node)))
        elif name in self.argv and number.isdecimal() and not isinstance(parent, ast.Compare):
            self._slot(node, int(number) + self.argv[name])

    def _slot(self, node: ast.Subscript, index: int) -> None:
        name, default = None, self._rescue(node)
        required = default is None
        for parent, child in self._above(node):
            if isinstance(parent, ast.Assign) and name is None:
                target = parent.targets[0]
                if isinstance(target, ast.Tuple) and isinstance(parent.value, ast.Tuple):
                    pairs = zip(target.elts, parent.value.elts, strict=False)
                    target = next((left for left, right in pairs if node in ast.walk(right)), target)
                name = _dotted(target).rpartition(".")[2]
            elif isinstance(parent, ast.If | ast.IfExp) and child is not parent.test:
                test, otherwise = ast.unparse(parent.test), parent.orelse
                fallback = "".join(map(ast.unparse, otherwise)) if isinstance(otherwise, list) else ""
                argv = "|".join(map(re.escape, self.argv))
                counts = re.search(rf"len\(({argv})\) >|^({argv})(\[\d:\])?$", test)
                if counts and not re.search(r"exit|raise|[Uu]sage", fallback):
                    required = False
                    default = _value(otherwise) if isinstance(otherwise, ast.AST) else default
        self.found.slot(index, name, node.lineno, required, default)

    def _unpacking(self, node: ast.Assign, targets: ast.Tuple) -> None:
        value = node.value
        if isinstance(value, ast.Call) and _dotted(value.func) == "map" and value.args:
            value = value.args[-1]
        first = self.argv.get(value.id) if isinstance(value, ast.Name) else self._tail(value)
        for index, target in enumerate(targets.elts):
            if first is not None and isinstance(target, ast.Name):
                self.found.slot(first + index, target.id, node.lineno, required=True)

    def _comparison(self, node: ast.Compare) -> None:
        parent, right = self.parents[node], node.comparators[0]
        if _dotted(node.left) == "__name__":
            if _string(right) == "__main__":
                self.found.main = node.lineno
        elif isinstance(node.ops[0], ast.Eq | ast.In) and isinstance(parent, ast.If):
            first = parent.body[0]
            stores = isinstance(first, ast.Assign) and _value(first.value) is None
            earlier = self.values.get(_dotted(first.targets[0]), []) if isinstance(first, ast.Assign) else []
            default = _value(earlier[0].value) if earlier and earlier[0] is not first else None
            subject = _dotted(node.left)
            for key in filter(None, map(_string, getattr(right, "elts", [right]))):
                self.found.lookup(Lookup("comparison", subject, key, node.lineno, default=default, stores=stores))

    def _table(self, node: ast.Dict) -> None:
        parent = self.parents[node]
        if isinstance(parent, ast.Assign | ast.AnnAssign):
            name = _dotted(parent.targets[0] if isinstance(parent, ast.Assign) else parent.target)
            for key, value in zip(node.keys, node.values, strict=True):
                if key and (word := _string(key)) and not isinstance(value, ast.Dict):
                    self.found.lookup(Lookup("table", name, word, key.lineno, default=_value(value)))

    def _pattern(self, node: ast.AST, depth: int = 0) -> str:
        def part(piece: ast.AST) -> str:
            return self._pattern(piece, depth + 1)

        if depth > 8:
            return "*"
        if isinstance(node, ast.JoinedStr):
            return "".join(_string(piece) or "*" for piece in node.values)
        if isinstance(node, ast.BinOp):
            if isinstance(node.op, ast.Mod):
                return part(node.left)
            return part(node.left) + ("/" if isinstance(node.op, ast.Div) else "") + part(node.right)
        if isinstance(node, ast.Call):
            if isinstance(node.func, ast.Attribute) and node.func.attr == "format":
                return part(node.func.value)
            if _dotted(node.func).endswith(("path.join", "Path", "abspath")):
                return "/".join(map(part, node.args))
        if isinstance(node, ast.Name | ast.Attribute):
            earlier = [known for known in self.values.get(_dotted(node), ()) if known.lineno < node.lineno]
            return part(max(earlier, key=_place).value) if earlier else "*"
        return _string(node) or "*"


def _place(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 1), getattr(node, "col_offset", 0)
