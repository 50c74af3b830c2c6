"""These tools look at figures. A vision model says what is there and where; code turns pixels into values."""

import asyncio
from typing import TYPE_CHECKING, Literal

from pydantic import Field, FiniteFloat

from hydrotui.agent.llm.history import Message
from hydrotui.agent.llm.structured_reply import Form, MalformedError, fill_in
from hydrotui.agent.prompting import read_prompt
from hydrotui.agent.registry import Arguments, Context, Output, Toolbox
from hydrotui.agent.safety.paths import allowed_path
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.reporting.rounding import with_error

if TYPE_CHECKING:
    from hydrotui.reference.graphs import Axis, ImageView

TOOLS = Toolbox("vision")
_LARGE_SIDE = 1500  # pixels; providers shrink large pictures before their models see them
_TICKS = "Two or more ticks, far apart, each as [{} pixel, value]. A third one checks the scale"
_LOCATE = (
    "Give the position of the centre of each of these, in pixels of this picture:\n{targets}\n"
    'Reply with one JSON object and nothing else: {{"positions": [[x, y], ...]}}, with one entry for each, '
    "in this order, and null for one that you cannot see."
)


class Crop(Arguments):
    path: str = Field(description="The image file")
    region: list[int] = Field([], description="[left, top, right, bottom] in pixels of the whole image; default all")
    zoom: FiniteFloat = Field(0, ge=0, description="Magnification. By default a region is enlarged to a handy size")


class Question(Crop):
    question: str = Field(min_length=1, description="All that the viewer needs: it sees nothing but this and the image")


class Targets(Crop):
    targets: list[str] = Field(
        min_length=1, max_length=30, description="Points to find, such as: the tick labelled 10 on the x axis"
    )


class Positions(Form):
    positions: list[tuple[float, float] | None]


class Graph(Arguments):
    x_scale: Literal["linear", "log"]
    x_ticks: list[list[FiniteFloat]] = Field(description=_TICKS.format("x"))
    y_scale: Literal["linear", "log"]
    y_ticks: list[list[FiniteFloat]] = Field(description=_TICKS.format("y"))
    points: list[list[FiniteFloat]] = Field(min_length=1, max_length=200, description="[x pixel, y pixel] each")
    pixel_error: FiniteFloat = Field(1.0, ge=0.25, description="How well a position is known; by default 1 pixel")


@TOOLS.tool(
    "Ask a vision model about an image at full resolution, or about an enlarged region of it. Gives the image's "
    "size too. For numbers from a graph, go on to locate_in_image and read_graph.",
    rerun=None,
)
async def analyze_image(context: Context, given: Question) -> Output:
    _, caption, messages = await asyncio.to_thread(_prepare, context, given, given.question)
    return Output(caption, f"{caption}. The vision model says:\n{await context.consult('vision', messages)}")


@TOOLS.tool(
    "Find the pixels of ticks, data points or other features. Positions are always those in the whole image, "
    "from its top left corner. Find them roughly first, then again in small regions.",
    rerun=None,
)
async def locate_in_image(context: Context, given: Targets) -> Output:
    targets = "\n".join(f"{number}. {target}" for number, target in enumerate(given.targets, 1))
    view, caption, messages = await asyncio.to_thread(_prepare, context, given, _LOCATE.format(targets=targets))
    width, height = view.picture.size

    def misplaced(reply: Positions) -> str:
        if len(reply.positions) != len(given.targets):
            return f"it needs {len(given.targets)} positions"
        inside = all(0 <= x <= width and 0 <= y <= height for x, y in filter(None, reply.positions))
        return "" if inside else f"a position lies outside the {width} x {height} pixels"

    try:
        reply = await fill_in(context, "vision", messages, Positions, misplaced)
    except MalformedError as error:
        raise BlockedError(f"Nothing was located: {error}. Try a smaller region.") from None
    lines = [f"{caption}. Where the vision model puts them, as [x, y] in pixels of the whole image:"]
    for target, position in zip(given.targets, reply.positions, strict=True):
        lines.append(f"{target}: " + ("[{:.1f}, {:.1f}]".format(*view.in_image(*position)) if position else "not seen"))
    if max(width, height) > _LARGE_SIDE:
        lines.append("A provider may shrink so large a picture, which shifts every position. Confirm them in crops.")
    return Output(caption, "\n".join(lines))


def _prepare(context: Context, given: Crop, request: str) -> tuple["ImageView", str, list[Message]]:
    from hydrotui.reference.graphs import ImageView, open_image

    image = open_image(allowed_path(context, given.path, write=False))
    view = ImageView.of(image, given.region, given.zoom)
    width, height = view.picture.size
    caption = f"{given.path} ({image.width} x {image.height} pixels)"
    if given.region or view.picture.size != image.size:
        caption += f", region {list(view.box)} shown as {width} x {height}"
    content = [
        {"type": "image_url", "image_url": {"url": view.data_url(), "detail": "high"}},
        {"type": "text", "text": f"This picture is {width} pixels wide and {height} high.\n\n{request}"},
    ]
    return view, caption, [{"role": "system", "content": read_prompt("vision")}, {"role": "user", "content": content}]


@TOOLS.tool("Turn pixels into values with errors, by calibrating linear or log axes on located ticks.", rerun=None)
def read_graph(_: Context, given: Graph) -> Output:
    if any(len(point) != 2 for point in given.points):
        raise InputError("Give each point as [x pixel, y pixel].")
    across = _axis("x", given.x_ticks, given.x_scale, given.pixel_error)
    up = _axis("y", given.y_ticks, given.y_scale, given.pixel_error)
    lines = [
        f"[{x:g}, {y:g}]: x = {with_error(*across.read(x))}, y = {with_error(*up.read(y))}"
        + ("" if across.covers(x) and up.covers(y) else " (beyond the ticks)")
        for x, y in given.points
    ]
    note = (
        f"The errors are for positions good to {given.pixel_error:g} pixel, or to the ticks' scatter if that is more. "
        "They do not cover a misplaced point, a misread label or a tilted figure."
    )
    return Output(lines[0] if len(lines) == 1 else f"{len(lines)} points", "\n".join([*lines, note]))


def _axis(name: str, ticks: list[list[float]], scale: Literal["linear", "log"], pixel_error: float) -> "Axis":
    from hydrotui.reference.graphs import Axis

    try:
        return Axis(ticks, scale, pixel_error)
    except InputError as error:
        raise InputError(f"{name}_ticks: {error}") from None
