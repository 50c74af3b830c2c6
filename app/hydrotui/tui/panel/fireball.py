"""The cooling fireball: plays a run's films at a pace that can be watched."""

import bisect
import time
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.timer import Timer

from hydrotui.sessions.events import RunFilmed
from hydrotui.tui.panel.state import RunState
from hydrotui.tui.panel.view import HEADING, View, hanging, phrase, strip_of
from hydrotui.tui.text import MUTED
from hydrotui_engine.errors import InputError
from hydrotui_engine.states.film import ALONG

if TYPE_CHECKING:
    from hydrotui.tui.panel.heatmap import Film

_FRAME_SECONDS = 0.2
_QUIET_SECONDS = 60.0  # with no word of a live run, as in a paused replay, its film comes to rest
_STILL = 0.12  # of the way through: where a film rests, still hot and with its lumps
_MIN_ROWS, _MIN_ROWS_OF_TWO = 6, 12
_BARS = "▁▂▃▄▅▆▇█"


class Fireball(View):
    def __init__(self) -> None:
        super().__init__()
        self._run: RunState | None = None
        self._filmed: RunFilmed | None = None
        self._film: Film | None = None
        self._fault = ""
        self._frame = 0
        self._wish: bool | None = None  # the user's, to play once or to hold; otherwise it plays while the run is live
        self._variant: str | None = None  # otherwise the newest film's
        self._plane = self._field = 0  # turns of the keys that choose them
        self._timer: Timer | None = None
        self._strips: list[Strip] = []
        self._painted: Size | None = None  # the size that they are for

    def draw(self) -> None:
        newest, shown = self._newest(), self._filmed
        if newest is None or shown is None or self._run is not self.state.run:
            self._run = self.state.run
            self._wish = self._variant = None
            self._load(self._newest())
        elif newest is not shown and self._wish is None:
            if (newest.variant, newest.event) == (shown.variant, shown.event):
                self._load(newest, self._frame)
            elif not self._timer:
                self._load(newest)
        if self._playing() and not self._timer:
            self._timer = self.set_timer(_FRAME_SECONDS, self._tick)
        if self.changed(id(self._film), self._fault, self._frame, self._plane):
            self._painted = None
            self.refresh()

    def _newest(self) -> RunFilmed | None:
        films = self.state.run.films if self.state.run else {}
        return films.get(self._variant or "") or next(reversed(films.values()), None)

    def _playing(self) -> bool:
        run = self.state.run
        if not (run and self._film):
            return False
        if self._wish is not None:
            return self._wish
        return run.status.live and time.monotonic() - run.heard < _QUIET_SECONDS

    def _load(self, filmed: RunFilmed | None, frame: int | None = None) -> None:
        self._filmed, self._film, self._fault, self._drawn = filmed, None, "", None
        if filmed is None:
            return
        from hydrotui.tui.panel.heatmap import Film

        try:
            self._film = Film(filmed, self._field)
        except InputError as error:
            self._fault = str(error)
        if frame is None:
            frame = 0 if self._playing() else int(_STILL * len(filmed.frames))
        self._frame = min(frame, len(filmed.frames) - 1)

    def _tick(self) -> None:
        if not (self.is_on_screen and self.size.area and self._filmed):
            self._timer = None
            return
        if self._playing() and self._frame + 1 < len(self._filmed.frames):
            self._frame += 1
            self._timer = self.set_timer(_FRAME_SECONDS, self._tick)
        else:
            self._timer = None
            if self._wish is not False:
                self._wish = None
                self._load(self._newest())
        self.draw()

    def _paint(self) -> list[Strip]:
        width, height = self.size
        if not (film := self._film):
            text = (
                self._fault or "No film has been recorded. A run of the built-in hydro shows its events cooling here."
            )
            return [strip_of(self, row, width) for row in hanging("", text, width, MUTED)]
        from hydrotui.tui.panel.heatmap import GAP, LEGEND_WIDTH

        rows, of_two = (min(height - 2, (width - LEGEND_WIDTH - GAP * (n - 1)) // (2 * n)) for n in (1, 2))
        layouts: list[tuple[tuple[str, ...], int]] = [((plane,), rows) for plane in film.planes]
        if layouts[1:] and of_two >= max(_MIN_ROWS_OF_TWO, 2 * rows // 3):
            layouts.insert(0, (film.planes, of_two))
        planes, rows = layouts[self._plane % len(layouts)]
        if rows < _MIN_ROWS:
            return [strip_of(self, phrase("Too little room for the fireball.", MUTED), width)]
        filmed, margin = film.filmed, (width + GAP - len(planes) * (2 * rows + GAP) - LEGEND_WIDTH) // 2
        title = phrase(f"τ = {filmed.frames[self._frame].tau:5.2f} fm", HEADING) + phrase(f"  event {filmed.event}")
        if filmed.variant != "default":
            title += phrase(f" of {filmed.variant}")
        foot = self._foot(film, planes, rows, width - margin)
        picture = film.picture(self._frame, rows, colour=not self.app.no_color, planes=planes)
        return [
            strip_of(self, title.pad_left(max(min(margin, width - title.cell_length), 0)), width),
            *(Strip([Segment(" " * margin), *row]).apply_style(self.visual_style.rich_style) for row in picture),
            strip_of(self, foot.pad_left(margin), width),
            *(strip_of(self, row, width) for row in (self._cooling(film, width) if height - rows >= 5 else ())),
        ]

    def _foot(self, film: "Film", planes: tuple[str, ...], rows: int, width: int) -> Content:
        """Draw the scale of each picture below it, and as many further facts as fit."""
        from hydrotui.tui.panel.heatmap import GAP, figure

        peak, foot = f"  peak {figure(film.peaks[self._frame])} {film.unit}", Content()
        for plane in planes:
            if plane == ALONG:
                scale, facts = film.beam_axis(rows), [f" x↑±{film.half_width:.1f} fm"]
            else:
                scale, facts = film.ruler(rows), [peak, "  x→ y↑ at η_s = 0"]
            end = width if plane == planes[-1] else 2 * rows
            foot += Content(" " * (2 * rows + GAP - foot.cell_length if foot else 0)) + phrase(scale)
            for fact in facts:
                if foot.cell_length + len(fact) <= end:
                    foot += phrase(fact, MUTED)
        return foot

    def _cooling(self, film: "Film", width: int) -> list[Content]:
        """Draw the peak of the field through the whole film, and the place of this frame in it."""
        frames = film.filmed.frames
        first, last = f"τ = {frames[0].tau:.1f} ", f" {frames[-1].tau:.1f} fm"
        length = width - len(first + last)
        shown = [cell * len(frames) // length for cell in range(length)]
        peaks = film.peaks
        bars = "".join(_BARS[int((len(_BARS) - 1) * peaks[frame] / (max(peaks) or 1))] for frame in shown)
        now = bisect.bisect_right(shown, self._frame)
        curve = phrase(bars[:now], "$text-primary") + phrase(bars[now:], "$panel-lighten-2")
        return [
            Content(),
            phrase(f"peak {film.field}".ljust(len(first)), MUTED) + curve,
            phrase(f"{first}{'▲':>{now}}".ljust(width - len(last)) + last, MUTED),
        ]

    def render_line(self, y: int) -> Strip:
        if self._painted != self.size:
            if self._run is not self.state.run:
                self.draw()
            self._painted, self._strips = self.size, self._paint()
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.adjust_cell_length(self.size.width, self.visual_style.rich_style)

    def hints(self) -> list[str]:
        several = self.state.run and len(self.state.run.films) > 1
        return ["p play/hold", "↑↓ step", *self.choices(), *(["v variant"] if several else [])]

    def choices(self) -> list[str]:
        """Return the hints of the keys that choose among the film's planes and fields, if it has several."""
        offered = {"b beam": self._film.planes, "f field": self._film.fields} if self._film else {}
        return [hint for hint, among in offered.items() if among[1:]]

    def press(self, key: str) -> bool:
        if not (self._filmed and self.state.run):
            return False
        last = len(self._filmed.frames) - 1
        if key == "p":
            resting = self._wish is None and not self._playing()
            self._wish = not self._playing()
            self._frame = 0 if resting or (self._wish and self._frame == last) else self._frame
        elif step := {"up": -1, "down": 1, "pageup": -5, "pagedown": 5, "home": -last, "end": last}.get(key):
            self._wish, self._frame = False, max(0, min(self._frame + step, last))
        elif key == "b":
            self._plane += 1
        elif key == "f":
            self._field += 1
            self._load(self._filmed, self._frame)
        elif key == "v" and (names := sorted(self.state.run.films)):
            self._variant = next((name for name in names if name > self._filmed.variant), names[0])
            self._load(self._newest(), self._frame)
        else:
            return False
        return True
