"""The inside of a `CustomProcess`: it reads pickled requests, and answers each with a line of JSON."""

import json
import os
import pickle
import sys
from dataclasses import asdict
from typing import Any

from hydrotui_engine.errors import InputError
from hydrotui_engine.observables.custom import Columns, CustomObservable, EventData, run_sources


class Server:
    def __init__(self) -> None:
        self._loaded: list[CustomObservable] = []

    def load(self, sources: list[tuple[str, bytes]]) -> list[tuple[int, str, dict[str, Any]]]:
        """Run the files, and return the number, name and description of each observable."""
        first = len(self._loaded)
        self._loaded += run_sources(sources)
        return [(at, each.name, asdict(each.description)) for at, each in enumerate(self._loaded[first:], first)]

    def columns_of(self, number: int, event: EventData) -> Columns:
        return self._loaded[number].columns_of(event)

    def combined(self, number: int, means: list[list[float]]) -> list[float]:
        return self._loaded[number].combined(means)


def main() -> None:
    requests, replies, server = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w"), Server()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    while requests.peek(1):
        method, *arguments = pickle.load(requests)
        try:
            reply = {"answer": getattr(server, method)(*arguments)}
        except InputError as error:
            reply = {"fault": str(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
