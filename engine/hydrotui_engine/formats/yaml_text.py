"""This YAML loader keeps every scalar as text, and limits nesting and the expansion of aliases."""

from typing import Any

import yaml

from hydrotui_engine.config.limits import MAX_DEPTH

MAX_REPEATED = 1_000_000  # values that the aliases of one document stand for


class LimitError(yaml.YAMLError):
    """The document is past a limit."""


class TextLoader(yaml.BaseLoader):
    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self._depth = self._values = self._repeated = 0
        self._sizes: dict[str, int] = {}  # of each finished anchor, with its own aliases written out

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            size = self._sizes.get(str(event.anchor), MAX_REPEATED + 1)  # unfinished: it holds itself
            self._values, self._repeated = self._values + size, self._repeated + size
            if self._repeated > MAX_REPEATED:
                raise LimitError(f"its aliases stand for more than {MAX_REPEATED:,} values, the limit")
            return node
        if self._depth >= MAX_DEPTH and not isinstance(event, yaml.ScalarEvent):
            raise LimitError(f"it is nested more than {MAX_DEPTH} deep, the limit")
        before, self._values, self._depth = self._values, self._values + 1, self._depth + 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            self._sizes[event.anchor] = self._values - before
        return node
