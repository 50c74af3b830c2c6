"""Read an answer's headings, paragraphs, lists and tables, and hand each sentence what the text above it is about."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hydrotui.agent.claims import meaning
from hydrotui.agent.claims.blocks import PARAGRAPH, Block, blocks, unfenced
from hydrotui.agent.claims.claim import Claim
from hydrotui.agent.claims.inputs import AXIS, LABEL
from hydrotui.agent.claims.labels import ABOVE
from hydrotui.agent.claims.names import Keys, Mention, Names
from hydrotui.agent.claims.numbers import numbers_in, plain, without_labels
from hydrotui.agent.claims.sentence import Kind, Scope, Sentence
from hydrotui.agent.claims.statements import statements
from hydrotui.agent.claims.subjects import Subjects

_SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\bal)(?<!e\.g)(?<!i\.e)(?<!approx)[.!?]\s+")
_NOTE = re.compile(r"\W*(?:These|All|Values|Entries|Numbers|The (?:table|values|entries|numbers))\b")
_AXIS_UNIT = re.compile(r"(?<![>\w])(?<!mean )[pk]T(?: bin| range)? [\[(]")
_LONGEST_SENTENCE = 1000  # characters. A longer one is read in pieces, since the work grows faster than its length.


def read_claims(answer: str, names: Names, settings: Mapping[float, Keys]) -> Iterator[Claim]:
    """Read every number. `settings` has the variants that set each value, for "at eta/s = 0.16"."""
    return _Reader(names, settings).claims(list(blocks(plain(without_labels(unfenced(answer))))))


class _Reader:
    def __init__(self, names: Names, settings: Mapping[float, Keys]) -> None:
        self._names, self._settings = names, settings

    def claims(self, found: Sequence[Block]) -> Iterator[Claim]:
        enclosing: list[tuple[int, Scope]] = []  # the headings, the caption and the items that a block lies under
        latest = Scope()
        for place, block in enumerate(found):
            enclosing = [(depth, scope) for depth, scope in enclosing if depth < block.depth]
            scope = enclosing[-1][1] if enclosing else Scope()
            if block.depth >= PARAGRAPH and not {"quantity", "species"} & scope.about.keys():
                scope = replace(scope, about={**latest.without("variant", "class").about, **scope.about})
            if re.match(r"(?:[Tt]he )?[Ss]ame\b|[Ll]ikewise", block.text):
                scope = latest
            if block.rows:
                note = "".join(each.text for each in found[place + 1 : place + 2] if _NOTE.match(each.text))
                yield from self._table(block.rows, self._under(scope, note))
                continue
            latest = scope
            for whole in filter(None, _SENTENCE_END.split(block.text)):
                for start in range(0, len(whole), _LONGEST_SENTENCE):
                    claims, latest = self._read(whole[start : start + _LONGEST_SENTENCE], latest)
                    yield from claims
            is_caption = block.depth != PARAGRAPH or not block.text.endswith(".")
            topic = replace(scope, about={**scope.about, **latest.without("variant", "class").about})
            enclosing.append((block.depth, latest.as_caption if is_caption else topic))

    def _read(self, text: str, scope: Scope) -> tuple[Iterator[Claim], Scope]:
        """Return the claims of a sentence, and the scope that it leaves for the next."""
        sentence = Sentence(text, self._names, self._settings, scope)
        subjects = Subjects(sentence)
        return statements(sentence, subjects), subjects.next_scope

    def _under(self, scope: Scope, caption: str) -> Scope:
        """Add what a head or a note says to a scope."""
        said = self._read(caption, Scope(lead=scope.lead))[1].as_caption
        return replace(said, about={**scope.about, **said.about}, source="model")

    def _table(self, rows: Sequence[list[str]], scope: Scope) -> Iterator[Claim]:
        """Read each cell as a sentence that starts with the heads of its row and its column."""
        head, *body = rows
        yield from (each for title in head for each in self._inputs(title))
        scope = self._under(scope, head[0])
        scopes = [replace(self._under(scope, _leading(head, place)), lead=scope.lead) for place in range(len(head))]
        bare = [re.split(r" [\[(]", title)[0] for title in head]
        for row, cells in enumerate(body):
            cells[0] = cells[0] or (body[row - 1][0] if row else "")  # a label that spans several rows
            stub: list[str] = []
            place_on_curve: dict[Kind, Mention] = {}
            for column, cell in enumerate(cells):
                title, above = (head[column], scopes[column]) if column < len(head) else ("", scope)
                name = bare[column] if title else ""
                if AXIS.fullmatch(re.sub(" (?:bin|range)$", "", name)) and (
                    edges := [each.value for each in numbers_in(cell)]
                ):
                    middle = frozenset([str(sum(edges) / len(edges))])
                    place_on_curve = {"place": Mention(ABOVE, ABOVE, (middle,))}
                elif LABEL.search(name) and not self._names.observables(name):
                    stub.append("" if self._names.variants("; ".join(cells)) else f"{name} = {cell}")
                    yield from self._inputs(cell)
                elif column == 0 or (len(stub) == column and self._is_label(cell)):
                    stub.append(cell)
                    yield from self._inputs(cell)
                else:
                    above = replace(above, about={**above.about, **place_on_curve})
                    yield from self._cell("; ".join(stub), title, cell, above)

    def _is_label(self, cell: str) -> bool:
        return all(each.setting for each in self._read(cell, Scope())[0])

    def _inputs(self, text: str) -> Iterator[Claim]:
        return (Claim(each.number, setting=True) for each in self._read(text, Scope())[0])

    def _cell(self, stub: str, title: str, cell: str, scope: Scope) -> Iterator[Claim]:
        lead = f"{stub}; {title} = "
        unit = re.search(r"[\[(](%|[MG]eV)", f"{title} {stub} {_AXIS_UNIT.sub('', scope.lead.caption)}")
        text = lead + cell + (f" {unit[1]}" if unit and cell[-1:].isdigit() and "pull" not in lead.lower() else "")
        if (
            meaning.DATA.search(f"{stub} {title}")
            and not re.search(r"\bvs\b", title)
            and not meaning.MODEL.search(lead)
        ):
            lead, text = f"{lead}data ", f"{lead}data {text[len(lead) :]}"
        for claim in self._read(text, scope)[0]:
            if claim.number.start >= len(lead):
                yield replace(claim, equated=bool(claim.observables))


def _leading(head: Sequence[str], column: int) -> str:
    """Return the heads that a column such as "change" goes on about: those since the last of its name."""
    first = max((place + 1 for place in range(column) if head[place] == head[column]), default=0)
    return "; ".join(head[first:column])
