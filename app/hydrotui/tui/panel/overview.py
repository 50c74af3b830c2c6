"""A run at a glance: as much of ladder, fireball, convergence and results as there is room for."""

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content

from hydrotui.agent.runs.wording import ranked
from hydrotui.tui.panel.convergence import ConvergenceView
from hydrotui.tui.panel.figures import Figures
from hydrotui.tui.panel.files import Reader
from hydrotui.tui.panel.fireball import Fireball
from hydrotui.tui.panel.log import RunLog
from hydrotui.tui.panel.results import notes, results
from hydrotui.tui.panel.state import RunState
from hydrotui.tui.panel.status import LADDER, heading, ladder, progress, run_list
from hydrotui.tui.panel.study_text import parts
from hydrotui.tui.panel.view import HEADING, Rows, View, hanging, phrase, scroll, spaced
from hydrotui.tui.text import MUTED

_TWO_COLUMNS = 72  # from this width the fireball stands beside the ladder
_SHORT = 26  # below this height it stands beside the results too
_VERY_WIDE, _MIN_LEFT = 150, 96  # as it does from this width, if they fit in a column of at least that
_MIN_FIREBALL, _MIN_PLOTS, _MAX_PLOTS = 12, 11, 30  # rows
_MIN_LOG = 4  # rows: the log takes those that are left over
_WHOLE = 99  # rows of evidence
_STUDY_STYLES = {"table": HEADING, "key": "$text-secondary", "comment": MUTED}


class Overview(View):
    DEFAULT_CSS = """
    Overview VerticalScroll { scrollbar-size-vertical: 1; scrollbar-gutter: stable; }
    Overview Container { height: auto; padding-right: 1; }
    Overview VerticalScroll > Rows, Overview Container > Rows { overflow: hidden hidden; }
    """

    def __init__(self, read: Reader | None) -> None:
        super().__init__()
        self._status, self._results = Rows(), Rows()
        self._fireball, self._plots, self._figure = Fireball(), ConvergenceView(brief=True), Figures(read, of_run=True)
        self._log = RunLog()
        self._arranged: object = None
        self._tabled: tuple[object, list[Content]] = (None, [])
        self._top = Container(self._status, self._fireball)
        self._page = VerticalScroll(self._top, self._plots, self._results, self._figure, self._log, can_focus=False)
        self._fireball.display = self._plots.display = self._figure.display = self._log.display = False

    def compose(self) -> ComposeResult:
        yield self._page

    def draw(self) -> None:
        if self.changed(self.state, self.state.version):
            self._lay_out()
        self._draw_parts()

    def _draw_parts(self) -> None:
        for part in (self._fireball, self._plots, self._figure, self._log):
            part.state = self.state
            if part.display:
                part.show(self.state)

    def _lay_out(self) -> None:
        run, width = self.state.run, self.text_width
        if run is None:
            self._arrange(self._welcome(width), width)
        elif run.films and width >= _TWO_COLUMNS:
            self._in_two_columns(run, width, self.size.height)
        else:
            self._in_one_column(run, width, self.size.height)

    def _welcome(self, width: int) -> list[Content]:
        text = "A run first climbs four tiers of validation. Then its fireball cools here, and its results converge."
        study = []
        for line in self.state.study.splitlines()[:200]:
            comment = next((start for kind, start, _ in parts(line) if kind == "comment"), None)
            if comment == 0 and len(line) > width:
                continue
            study.append(phrase(line[:comment] if len(line) > width else line))  # a clipped comment says nothing
            for kind, start, end in parts(study[-1].plain):
                study[-1] = study[-1].stylize(_STUDY_STYLES[kind], start, end)
        title = [phrase("The study", "bold")] if study else []
        return spaced(hanging("", text, width), ladder(LADDER, width, evidence_rows=1), title, study)

    def _status_rows(self, run: RunState, width: int, rows: int) -> list[Content]:
        """Draw the run's status, with as much evidence as fits in `rows`."""
        status = run.status
        top = heading(status, width) + progress(status, width)
        for evidence_rows, runs in ((_WHOLE, 6), (3, 4), (2, 4), (1, 3), (1, 0), (0, 0)):
            tiers = ladder(status.tiers or LADDER, width, evidence_rows=evidence_rows)
            if len(found := spaced(run_list(self.state, runs), top, tiers)) <= rows:
                return found
        return top + tiers

    def _numbers(self, run: RunState, width: int) -> list[Content]:
        inputs = (width, run.ended, run.estimates[-1:], run.provisional)
        if inputs != self._tabled[0]:
            self._tabled = inputs, results(run, width, ranked("headline"), brief=True) if run.latest else []
        return self._tabled[1]

    def _rest(self, run: RunState, status: list[Content], status_width: int, width: int) -> list[Content]:
        """Draw the notes, and the evidence in full if `status` abridges it."""
        whole = ladder(run.status.tiers, status_width, evidence_rows=_WHOLE)
        if status[len(status) - len(whole) :] == whole:
            return notes(run, width)
        evidence = ladder(run.status.tiers, width, evidence_rows=_WHOLE)
        return spaced(notes(run, width), evidence and [phrase("Evidence", HEADING), *evidence])

    def _in_two_columns(self, run: RunState, width: int, height: int) -> None:
        if height < _SHORT:
            left = max(width - 2 * height - 9, 41)
            numbers = self._numbers(run, left)
            status = self._status_rows(run, left, height - len(numbers) - bool(numbers))
            below = self._rest(run, status, left, width)
            fireball = min(height, (width - left - 9) // 2)
            self._arrange(spaced(status, numbers), left, beside=True, fireball=fireball, numbers=below)
            return
        plotted = len(run.estimates) > 0
        if width >= _VERY_WIDE:
            top = min(height * 3 // 5 if plotted else height, (width - _MIN_LEFT - 9) // 2)
            left = width - 2 * top - 9
            numbers = self._numbers(run, left)
            status = self._status_rows(run, left, max(top - len(numbers) - 1, top // 2))
            beside = spaced(status, numbers, self._rest(run, status, left, left))
            if len(beside) <= top:
                self._arrange(beside, left, beside=True, fireball=top, plots=height - top - 1 if plotted else 0)
                return
        numbers = self._numbers(run, width)
        free = height - min(len(spaced(numbers, notes(run, width))), height // 3) - 2
        top = min(max(free * 11 // 20 if plotted else free, _MIN_FIREBALL + 2), (width // 2 - 7) // 2)
        left = width - 2 * top - 9
        status = self._status_rows(run, left, top)
        plots = min(free - max(top, len(status)), _MAX_PLOTS) if plotted else 0
        below = spaced(numbers, self._rest(run, status, left, width))
        self._arrange(status, left, beside=True, fireball=top, plots=plots, numbers=below)

    def _in_one_column(self, run: RunState, width: int, height: int) -> None:
        numbers = self._numbers(run, width)
        free = height - min(len(numbers), max(height // 4, 8)) - bool(numbers)
        least = _MIN_FIREBALL + 1 if run.films else 0
        status = self._status_rows(run, width, free - least)
        free -= len(status)
        plots = 0
        if run.estimates and free - least > _MIN_PLOTS:
            plots = min(max((free - least) * 2 // 3, _MIN_PLOTS), _MAX_PLOTS) if run.films else free - 1
        fireball = max(min(free - plots - bool(plots) - 1, (width - 7) // 2), _MIN_FIREBALL) if run.films else 0
        numbers = spaced(numbers, self._rest(run, status, width, width))
        spare = height - len(status) - len(numbers) - 2
        figure = spare if run.ended and run.ended.figure and not (fireball or plots) else 0
        self._arrange(status, width, fireball=fireball, plots=plots, numbers=numbers, figure=figure)

    def _arrange(
        self,
        status: list[Content],
        width: int,
        *,
        beside: bool = False,
        fireball: int = 0,
        plots: int = 0,
        numbers: list[Content] | None = None,
        figure: int = 0,
    ) -> None:
        """Give each part its height in rows, and leave out one that has too few."""
        for rows, text in ((self._status, status), (self._results, numbers or [])):
            rows.update(text)
        heights: tuple[int, ...] = (
            len(status),
            fireball,
            plots if plots >= _MIN_PLOTS else 0,
            len(numbers or []),
            figure if figure > 11 else 0,
        )
        used = sum(height + 1 for height in heights if height) - (min(heights[:2]) + 1 if beside else 0)
        spare = self.size.height - used if self.state.run and self.state.run.log else 0
        heights += (spare if spare >= _MIN_LOG else 0,)
        if self._arranged == (width, beside, heights):
            return
        self._arranged = (width, beside, heights)
        self.call_after_refresh(self._draw_parts)  # Textual does not always tell a part that it has appeared
        self._top.styles.layout = "horizontal" if beside else "vertical"
        self._status.styles.width = width
        widgets = (self._status, self._fireball, self._plots, self._results, self._figure, self._log)
        for widget, height in zip(widgets, heights, strict=True):
            widget.display, widget.styles.height = height > 0, height
            widget.styles.margin = (int(widget is not self._status), 0, 0, 0)
        if beside:
            self._fireball.styles.margin = (0, 0, 0, 2)

    def hints(self) -> list[str]:
        return [*(["p play", *self._fireball.choices()] if self._fireball.display else []), *super().hints()]

    def press(self, key: str) -> bool:
        if key in ("p", "v", "b", "f"):
            return any([self._fireball.press(key), key == "v" and self._plots.press(key)])
        return scroll(self._page, key)
