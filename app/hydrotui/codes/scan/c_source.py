"""Read C and C++ through tree-sitter. Each string literal is judged by where it stands."""

import re
from functools import cache, cached_property

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from hydrotui.codes.scan.findings import (
    FLAG,
    KEY,
    Constants,
    Import,
    Lookup,
    SourceFacts,
    line_finder,
    literal,
    skeleton,
)

_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|(//[^\n]*|/\*.*?(?:\*/|\Z))""", re.S)
_MAIN = re.compile(r"^[ \t]*(?:int\s+|auto\s+|void\s+)?main\s*\([^;{}]*\)[\s\w>-]*\{", re.M)
_ARGV = re.compile(r"\bargv\s*\[\s*(\d+)\s*\]|\*\s*\(\s*argv\s*\+\s*(\d+)\s*\)")
_COMPARES = re.compile(r"strn?(case|i)?cmp|compare|i?equals?")
_KEY_TYPE = re.compile(r"\b\w*(Key|Param(eter)?|Option|Setting)\b\s*(<|$)")
_STORES = re.compile(
    r"(\w+)\s*(?:=(?!=)|\.assign\()\s*([^;]*);|>>\s*(?:\w+(?:\.|->))*(\w+)|scanf\s*\([^;]*&(?:\w+(?:\.|->))*(\w+)"
)
_NEXT_ARGUMENT = re.compile(r"\bargv\s*\[\s*(?:\+\+\s*\w+|\w+\s*\+\s*1)\s*\]")
_GETOPT_KIND = re.compile(r"(no|required|optional)_argument|[012]")
_WRITING = re.compile(
    r"\b(?P<type>o?fstream)\s+\w+\s*[({](?P<declared>[^;]*);|\b(?P<stream>\w+)\s*(?:\.|->)\s*open\s*\((?P<opened>[^;]*);"
    r"|\b(?:H5Fcreate|new\s+(?:std::)?ofstream)\s*\((?P<created>[^;]*);"
)


@cache
def _grammar() -> tuple[Parser, Query]:
    language = Language(tree_sitter_cpp.language())
    return Parser(language), Query(language, "(string_literal) @string")


def read_c(path: str, text: str) -> SourceFacts:
    # One byte to a character, so that the parser's offsets are the text's.
    code = _without_dead_code(text.encode("ascii", errors="replace").decode())
    found = SourceFacts(path, code=code)
    _Unit(code, found).read()
    return found.finish()


def _without_dead_code(text: str) -> str:
    text = _COMMENT.sub(lambda match: ("\n" * match[0].count("\n") or " ") if match[1] else match[0], text)
    if not re.search(r"#\s*if\s+0\b", text):
        return text
    lines, depth = [], 0
    for line in text.split("\n"):
        directive = re.match(r"\s*#\s*(if\s+0\b|if|el|endif)", line)
        word = directive[1] if directive else ""
        if depth == 1 and word in ("el", "endif"):
            depth, line = 0, "#if 1" if word == "el" else ""
        elif word.startswith("if") and (depth or word != "if"):
            depth += 1
        elif depth and word == "endif":
            depth -= 1
        lines.append("" if depth else line)
    return "\n".join(lines)


class _Unit:
    def __init__(self, code: str, found: SourceFacts) -> None:
        self.code, self.found, self.line = code, found, line_finder(code)
        self.paths: dict[str, list[str]] = {}  # constants that hold a key's path
        self.letters: list[tuple[str, int]] = []
        self.positional: list[tuple[str, int]] = []

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.code)

    def text(self, node: Node | None) -> str:
        return self.code[node.start_byte : node.end_byte] if node else ""

    def read(self) -> None:
        code, found = self.code, self.found
        for match in re.finditer(r'^[ \t]*#\s*include\s*[<"]([^>"\n]+)', code, re.M):
            found.imports.append(Import(match[1], self.line(match.start(1))))
        if main := _MAIN.search(code):
            found.main = self.line(main.start())
        if "argv" not in code and "fstream" not in code and not re.search(r'^(?![ \t]*#).*"', code, re.M):
            return
        parser, query = _grammar()
        root = parser.parse(code.encode()).root_node
        for node in sorted(QueryCursor(query).captures(root).get("string", []), key=lambda node: node.start_byte):
            word = self.text(node)[1:-1]
            if len(word) < 80 and " " not in word and node.parent:
                found.strings.add(word)
                self._string(word, node, node.parent)
        for letters, line in self.letters:
            found.short_options(letters, line)
        self._declared_positionals()
        for match in _ARGV.finditer(code):
            self._slot(int(match[1] or match[2]), root.descendant_for_byte_range(*match.span()))
        for match in _WRITING.finditer(code):
            self._stream(match)

    def _string(self, word: str, node: Node, parent: Node) -> None:
        line = self.line(node.start_byte)
        if parent.type in ("argument_list", "initializer_list") and re.fullmatch(r"[wa][b+]*|(?i:recreate)", word):
            name = node.prev_named_sibling
            if name and re.search(r"open|[Ff]ile", self.text(parent.parent)[:80]):
                self.found.output(self._file_name(self.text(name), node.start_byte), line)
                return
        if self._declaration(node, line):
            return
        if parent.type == "argument_list" and parent.parent and parent.parent.type == "call_expression":
            self._call(word, node, parent.parent, line)
        elif parent.type == "binary_expression" and self.text(parent.child_by_field_name("operator")) == "==":
            self._comparison(word, node, node.prev_named_sibling or node.next_named_sibling)
        elif parent.type == "initializer_list" and node.prev_named_sibling is None:
            self._row(word, node, parent, line)
        elif parent.type == "subscript_argument_list" and parent.parent:
            after = self.code[parent.end_byte : parent.end_byte + 20]
            if not re.match(r'\s*(=[^=]|\[\s*")', after):
                container = self.text(parent.parent.child_by_field_name("argument"))
                section = ".".join(re.findall(r'\["(\w+)"\]', container))
                default = re.match(r"\s*\.as<[^>]*>\(([^()]+)\)", self.code[parent.end_byte : parent.end_byte + 80])
                subject = container.partition("[")[0]
                self.found.lookup(Lookup("index", subject, word, line, section, default and literal(default[1])))

    def _declaration(self, node: Node, line: int) -> bool:
        """Note a key that is declared as a constant, as in `Key<double> step{general + "Step", 0.1}`."""
        first = node
        while first.parent and first.parent.type == "binary_expression" and first.next_named_sibling is None:
            first = first.parent
        holder = first.parent
        if holder and holder.type in ("initializer_list", "argument_list"):
            if first.prev_named_sibling:
                return False
            holder = holder.parent
        if not holder or holder.type not in ("init_declarator", "field_declaration"):
            return False
        name = self.text(holder.child_by_field_name("declarator"))
        path: list[str] = []
        for string, constant in re.findall(r'"([^"]*)"|(\w+)\b(?!::)', self.text(first)):
            path += self.paths.get(constant, []) if constant else [string]
        self.paths[name] = path
        typed = holder if holder.type == "field_declaration" else holder.parent
        if path and typed and _KEY_TYPE.search(self.text(typed.child_by_field_name("type"))):
            given = self.text(first.next_named_sibling)
            choice = re.fullmatch(r"(?!Default)\w+::(\w+)", given)
            default = choice[1] if choice else literal(given)
            self.found.lookup(Lookup("declaration", name, path[-1], line, ".".join(path[:-1]), default))
        return True

    def _call(self, word: str, node: Node, call: Node, line: int) -> None:
        function = call.child_by_field_name("function")
        callee, before, after = self.text(function), node.prev_named_sibling, node.next_named_sibling
        head, receiver = callee, ""
        if function and function.type == "field_expression":
            head, receiver = (self.text(function.child_by_field_name(part)) for part in ("field", "argument"))
        name = head.partition("<")[0].rpartition(":")[2]
        rest = self.code[node.end_byte : call.end_byte]
        if function and function.type == "call_expression":
            if "add_options" in callee and before is None:
                self._option(word.split(","), rest, line, takes_value="value" in self.text(after).partition("(")[0])
        elif name in ("add_option", "add_flag", "add_argument", "addOption"):
            if before is None:
                words = [*word.split(","), *re.findall(r'^\s*,\s*"(-[\w-]+)"', rest)]
                chain = self.code[node.end_byte : self.code.find(";", node.end_byte)]
                self._option(words, chain, line, takes_value=name != "add_flag", positional=word[:1] != "-")
        elif name.startswith("getopt"):
            self.letters.append((word, line))
        elif name in ("getenv", "secure_getenv"):
            self.found.parameter(word, line, "environment")
        elif name == "add" and "pos" in receiver.lower() and re.fullmatch(r"-?\d", self.text(after)):
            self.positional.append((word, max(1, int(self.text(after)))))
        elif _COMPARES.fullmatch(name):
            self._comparison(word, node, function if receiver else before or after)
        elif not (before and before.type == "string_literal"):
            second = literal(self.text(after)) if after and after.type == "string_literal" else None
            third = literal(self.text(after.next_named_sibling)) if after else None
            default = literal(self.text(after)) or self._default_around(call)
            subject = f"{re.split(r'[^A-Za-z0-9_]+', receiver.strip(' ()'))[-1]}.{name}"
            self.found.lookup(Lookup("call", subject, word, line, "", default, second, third))

    def _default_around(self, call: Node) -> str | None:
        """Return the default in `double x = 1; text = find("key"); if (found) stream(text) >> x;`."""
        holder = re.search(r"(\w+)\s*=\s*$", self.code[max(0, call.start_byte - 80) : call.start_byte])
        after = re.match(
            r"\s*;\s*if\b([^;]*;)(\s*\}?\s*else\s*\{[^}]*\b(?:exit|throw)\b)?",
            self.code[call.end_byte : call.end_byte + 400],
        )
        if holder and after and not after[2] and holder[1] in after[1] and (store := _STORES.search(after[1])):
            return self.constants.before(store[1] or store[3] or store[4], call.start_byte)
        return None

    def _stored(self, node: Node) -> tuple[bool, str | None]:
        """Return whether the statement after a key stores the value read in a variable, and its value till then."""
        store = _STORES.search(self.code[node.end_byte : node.end_byte + 300].partition(";")[0] + ";")
        if not store or (store[2] and literal(store[2]) is not None):
            return False, None
        return True, self.constants.before(store[1] or store[3] or store[4], node.start_byte)

    def _comparison(self, word: str, node: Node, other: Node | None) -> None:
        if KEY.fullmatch(word) or FLAG.fullmatch(word):
            stores, default = self._stored(node)
            statement = self.code[node.end_byte : node.end_byte + 300].partition(";")[0]
            stores |= bool(FLAG.fullmatch(word) and _NEXT_ARGUMENT.search(statement))
            subject = re.sub(r"\.(c_str\(\)|compare)", "", self.text(other))
            line = self.line(node.start_byte)
            self.found.lookup(Lookup("comparison", subject, word, line, default=default, stores=stores))

    def _row(self, word: str, node: Node, row: Node, line: int) -> None:
        cells = [self.text(cell) for cell in row.named_children[1:5]]
        if len(cells) == 3 and _GETOPT_KIND.fullmatch(cells[0]) and "getopt" in self.code:
            short = [cells[2][1]] if re.fullmatch(r"'\w'", cells[2]) else []
            self._option([*short, word], "", line, takes_value=cells[0] not in ("no_argument", "0"))
        elif cells and row.parent and row.parent.type in ("initializer_list", "argument_list"):
            pointer = next((cell[1:] for cell in cells if cell.startswith("&")), None)
            if pointer:
                stores, default = True, self.constants.before(pointer, node.start_byte)
            else:
                stores, default = self._stored(node) if cells[0].startswith("[") else (False, literal(cells[0]))
            ahead = self.code[max(0, row.parent.start_byte - 40) : row.parent.start_byte].strip(" =[]\n").split()
            self.found.lookup(Lookup("table", ahead[-1] if ahead else "", word, line, default=default, stores=stores))

    def _option(self, words: list[str], rest: str, line: int, takes_value: bool, positional: bool = False) -> None:
        words = sorted((word.strip("- ") for word in words), key=len)
        flags = () if positional else tuple(f"-{word}" if len(word) == 1 else f"--{word}" for word in words)
        given = re.search(r'default_val(?:ue)?\s*\(\s*("[^"]*"|[^,()]*)', rest)
        default = literal(given[1]) if given else None
        required = bool(re.search(r"\brequired\s*\(\s*\)", rest))
        self.found.option(words[-1], flags, line, default, required=required, takes_value=takes_value)

    def _declared_positionals(self) -> None:
        """Note the options that Boost's parser also takes by position."""
        arguments = self.found.arguments
        for name, count in self.positional:
            if option := next((known for known in arguments if known.name == name and known.flags), None):
                arguments.remove(option)
                arguments += [option.model_copy(update={"flags": ()})] * count

    def _slot(self, index: int, use: Node | None) -> None:
        if use is None:
            return
        name, required, node = None, True, use
        while (parent := node.parent) and parent.type != "function_definition":
            if parent.type in ("init_declarator", "assignment_expression") and name is None:
                name = (re.findall(r"[A-Za-z_]\w*", self.text(parent.named_children[0])) or [None])[-1]
            elif parent.type in ("if_statement", "conditional_expression"):
                condition = parent.child_by_field_name("condition")
                if node == condition and re.search(r'"-', self.text(condition)):
                    return
                refuses = re.search(r"exit|return|throw|[Uu]sage", self.text(parent.child_by_field_name("alternative")))
                if re.search(r"argc\s*>", self.text(condition)) and not refuses:
                    required = False
            elif parent.type == "case_statement":
                required = False
            node = parent
        if len(set(re.findall(r"argc\s*==\s*([2-9])", self.code))) > 1:  # several forms: the shortest is required
            required = required and index < int(min(re.findall(r"argc\s*==\s*([1-9])", self.code)))
        after = self.code[use.end_byte : use.end_byte + 200]
        if name and (copy := re.match(rf"[^;]*;\s*(\w+)\s*=\s*{name}\s*;", after)):
            name = copy[1]
        default = self.constants.before(name, use.start_byte) if name and not required else None
        self.found.slot(index, name, self.line(use.start_byte), required, default)

    def _stream(self, match: re.Match[str]) -> None:
        arguments = match["declared"] or match["opened"] or match["created"] or ""
        writes = match["type"] == "ofstream" or match["created"] or re.search(r"::(out|app|trunc)\b", arguments)
        if not writes and (stream := match["stream"]):
            kinds = re.findall(rf"\b([io])fstream\b[^;(]{{0,80}}\b{stream}\b", self.code[: match.start()])
            writes = kinds[-1] == "o" if kinds else re.search(rf"\b{stream}\s*<<", self.code) or "out" in stream.lower()
        if writes:
            self.found.output(self._file_name(arguments.partition(",")[0], match.start()), self.line(match.start()))

    def _file_name(self, expression: str, offset: int) -> str:
        """Return a file's name, with its variables followed back to where they were assigned, printed or streamed."""
        earlier, known = self.code[max(0, offset - 4000) : offset], {}
        for name in set(re.findall(r"[A-Za-z_]\w*", re.sub(r'"[^"]*"', "", expression))):
            pattern = (
                rf'\b{name}\s*(?:\[\w*\])?\s*(?:=(?!=)|<<|\((?="))([^;]*);|printf\s*\(\s*{name}\s*,[^";]*("[^"]*")'
            )
            if made := list(re.finditer(pattern, earlier)):
                added = re.findall(rf"\b{name}\s*(?:\+=|\.append\()([^;]*);", earlier[made[-1].end() :])
                pieces = [made[-1][1] or made[-1][2] or "", *added]
                if name == expression.strip().partition(".")[0] and "<<" in made[-1][0]:  # a stream, fed in steps
                    fresh = re.split(rf"stream\s+{name}\b|\b{name}\.str\(\"\"\)", earlier)[-1]
                    pieces = re.findall(rf"\b{name}\s*<<([^;]*);", fresh)
                    ends = [index for index, piece in enumerate(pieces, 1) if re.search(r'\.\w+"\s*$', piece)]
                    pieces = pieces[: min(ends, default=None)]  # what follows a suffix is another branch
                known[name] = "".join(map(skeleton, pieces)) or "*"
        return skeleton(re.sub(r'"[^"]*"|(/)', lambda part: '"/"' if part[1] else part[0], expression), known)
