"""The image, review and Wolfram|Alpha tools. The stand-in for a vision model finds colours in what it is sent."""

import base64
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageColor

from assistant.scripted_server import ANTHROPIC_MODEL, MODEL, Refusal, Reply
from assistant.wire_openai import fault_in_image
from hydrotui.agent.registry import Registry
from hydrotui.agent.runs.manager import Runs
from hydrotui.agent.tools import image, reference, review, wolfram
from hydrotui.reference.graphs import Axis, ImageView, open_image
from hydrotui.sessions.events import ToolCall, ToolFinished
from hydrotui_engine.errors import InputError

APP_ID = "ABCDEF-0123456789"
SOLUTION = "(a) Energy is conserved.\nSo v = \\sqrt{g h},\nwhich is 3.1 m/s."


@pytest.fixture
def use(session, monkeypatch):
    monkeypatch.setenv("HYDROTUI_MODEL", MODEL)

    async def use(name, /, **arguments):
        tools = (*image.TOOLS, *review.TOOLS, *reference.TOOLS, wolfram.ASK_WOLFRAM)
        call = ToolCall(id="call", name=name, arguments=json.dumps(arguments))
        await Registry(tools, session, Runs(session), None).call(call, "model")
        return session.last(ToolFinished)

    return use


def picture_in(messages):
    url = messages[1]["content"][0]["image_url"]["url"]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))), dtype=int)


def find_colours(messages):
    picture, positions = picture_in(messages), []
    for colour in re.findall(r"#\w{6}", messages[1]["content"][1]["text"]):
        rows, columns = np.nonzero(np.abs(picture - ImageColor.getrgb(colour)).max(axis=2) < 60)
        positions.append([columns.mean() + 0.5, rows.mean() + 0.5] if rows.size else None)
    return Reply(json.dumps({"positions": positions}))


def pixels_in(result):
    return [json.loads(pair) for pair in re.findall(r": (\[[\d.]+, [\d.]+\])", result.text)]


@pytest.mark.parametrize(("x_scale", "y_scale"), [("linear", "log"), ("log", "linear")])
async def test_a_point_of_known_data_is_read_back_through_a_zoomed_crop(use, server, session, x_scale, y_scale):
    marks = {"#ff0000": (1, 1), "#00ff00": (10, 10), "#0000ff": (100, 100), "#ff00ff": (37.3, 61.7)}
    figure = Figure(figsize=(6.4, 4.8), dpi=100)
    axes = figure.add_subplot(xscale=x_scale, yscale=y_scale)
    for colour, point in marks.items():
        axes.scatter(*point, color=colour, snap=False)
    figure.savefig(session.folder / "graph.png", transparent=True)
    server.script += [find_colours, find_colours]

    *ticks, (x, y) = pixels_in(await use("locate_in_image", path="graph.png", targets=list(marks)))
    region = [int(x) - 31, int(y) - 12, int(x) + 20, int(y) + 25]
    zoomed = await use("locate_in_image", path="graph.png", targets=["#ff00ff", "#ff0000"], region=region, zoom=7.3)
    result = await use(
        "read_graph",
        x_scale=x_scale,
        y_scale=y_scale,
        x_ticks=[[tick[0], value] for tick, value in zip(ticks, (1, 10, 100), strict=True)],
        y_ticks=[[tick[1], value] for tick, value in zip(ticks, (1, 10, 100), strict=True)],
        points=pixels_in(zoomed),
    )

    assert [picture_in(request["messages"]).shape[:2] for request in server.requests] == [(480, 640), (270, 372)]
    assert "#ff0000: not seen" in zoomed.text
    assert pixels_in(zoomed)[0] == pytest.approx([x, y], abs=0.3)
    readings = re.findall(r"= ([\d.]+) ± ([\d.]+)", result.text)
    for (value, error), truth in zip(readings, marks["#ff00ff"], strict=True):
        assert abs(float(value) - truth) < float(error) < 0.02 * truth


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize("pixel", [250, 900])
def test_the_error_is_the_scatter_of_readings_from_shaken_pixels(scale, pixel):
    shaken = np.random.default_rng(1).normal([100, 400, pixel], 1.0, (1000, 3))
    values = [Axis([[a, 1], [b, 10]], scale, 1.0).read(point)[0] for a, b, point in shaken]
    assert Axis([[100, 1], [400, 10]], scale, 1.0).read(pixel)[1] == pytest.approx(np.std(values), rel=0.07)


@pytest.mark.parametrize(
    ("ticks", "scale", "cause"),
    [
        ([[0, 1], [100, 10], [200, 100]], "linear", "miss a linear axis"),
        ([[0, 0], [100, 2]], "log", "must be positive"),
        ([[5, 1], [5, 2]], "linear", "different pixels"),
        ([[5, 1]], "linear", "two ticks"),
    ],
)
def test_ticks_that_make_no_axis_are_refused(ticks, scale, cause):
    with pytest.raises(InputError, match=cause):
        Axis(ticks, scale, 1.0)


def test_a_photograph_is_sent_whole_within_anthropics_limit():
    grain = Image.fromarray(np.random.default_rng(1).integers(0, 256, (1100, 1300, 3), dtype=np.uint8))
    kind, data = ImageView.of(grain).data_url().removeprefix("data:").split(";base64,")
    assert fault_in_image(kind, data, 5 << 20) is None
    assert Image.open(io.BytesIO(base64.b64decode(data))).size == grain.size


def test_sixteen_bit_grey_keeps_its_shades(tmp_path):
    Image.fromarray(np.full((2, 2), 0x8000, dtype=np.uint16)).save(tmp_path / "grey.png")
    assert open_image(tmp_path / "grey.png").getpixel((0, 0)) == (128, 128, 128)


async def test_bad_images_and_regions_cost_no_model_call(use, server, session):
    Image.new("RGB", (40, 30)).save(session.folder / "small.png")
    Image.new("RGB", (40, 30)).save(session.folder.parent / "outside.png")
    (session.folder / "text.png").write_text("words")
    for arguments, cause in [
        ({"path": "absent.png"}, "no image file"),
        ({"path": "text.png"}, "Cannot read the image"),
        ({"path": "../outside.png"}, "outside the workspace"),
        ({"path": "small.png", "region": [0, 0, 41, 30]}, "within [0, 0, 40, 30]"),
        ({"path": "small.png", "zoom": 1e6}, "from 1 to 102"),
    ]:
        assert cause in (await use("analyze_image", question="What?", **arguments)).text
    assert server.requests == []


async def test_a_separate_vision_model_gets_the_image(use, server, session, monkeypatch):
    monkeypatch.setenv("HYDROTUI_MODEL_VISION", ANTHROPIC_MODEL)
    Image.new("RGB", (40, 30)).save(session.folder / "small.png")
    server.script.append(Reply("All black."))
    assert (await use("analyze_image", path="small.png", question="What?")).text.endswith("All black.")
    assert "max_tokens" in server.requests[0]  # Anthropic's format
    assert "iVBOR" not in (session.folder / "journal.jsonl").read_text()


def finding(**changes):
    error = {"kind": "derivation", "part": "a", "quote": "v=\\sqrt{g h}", "explanation": "A 2 is lost."}
    return json.dumps({"errors": [error | changes]})


async def test_a_review_is_located_and_classified_after_a_second_try(use, server):
    server.script += [Reply("Looks fine to me."), Reply(f"```json\n{finding()}\n```")]
    result = await use("review_solution", problem="A stone falls.", solution=SOLUTION, notes="h is 1 m.")
    assert '[derivation] part a, line 2, at "v=\\sqrt{g h}": A 2 is lost.' in result.text
    _, case = server.requests[0]["messages"]
    assert all(text in case["content"] for text in ("A stone falls.", SOLUTION, "h is 1 m."))
    assert not server.requests[0].get("tools")


@pytest.mark.parametrize(
    "replies",
    [
        [Reply("{}"), Reply('{"errors": null}'), Reply('{"errors": []} But part a is wrong.')],
        [Reply(finding(kind="style")), Reply(finding(quote="never written")), Reply(finding(quote=""))],
        [Refusal(404)],
    ],
)
async def test_a_malformed_review_is_no_review(use, server, replies):
    server.script += replies
    result = await use("review_solution", problem="A stone falls.", solution=SOLUTION)
    assert not result.ok
    assert result.text.startswith("No review")
    assert server.script == []


async def test_the_reference_tools_say_how_they_read_their_input(use):
    assert "fm = fermi" in (await use("convert_units", quantity="1 fm", to="1/GeV", natural=True)).text
    assert (await use("check_units", formula="x = t", units=["x=m", "t=s"])).text.startswith("Inconsistent")
    assert "PDG code 3122" in (await use("look_up", table="particle", name="Lambda")).text


@pytest.fixture
def alpha(monkeypatch):
    """Answers with the status that the query names, and repeats the ID as a careless server might."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            query = parse_qs(urlsplit(self.path).query)
            assert set(query) == {"input", "maxchars"}
            known = self.headers["Authorization"] == f"Bearer {APP_ID}"
            self.send_response(int(query["input"][0][:3]) if known else 403)
            self.end_headers()
            self.wfile.write(f"Result: {query['input'][0]} for {self.headers['Authorization']}".encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setattr(wolfram, "_ADDRESS", f"http://127.0.0.1:{mock.server_port}/api/v1/llm-api")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv(wolfram.VARIABLE, APP_ID)
        yield
        mock.shutdown()


async def test_wolfram_answers_and_fails_without_showing_the_id(use, alpha, session, monkeypatch):
    assert (await use("ask_wolfram", query="200 + x & y")).text == "Result: 200 + x & y for Bearer <redacted>"
    assert "did not understand" in (await use("ask_wolfram", query=f"501 {APP_ID}")).text
    assert "HTTP 503" in (await use("ask_wolfram", query="503")).text
    monkeypatch.setenv(wolfram.VARIABLE, "WRONG-0123456789")
    assert "refused the app ID" in (await use("ask_wolfram", query="200")).text
    assert "0123456789" not in (session.folder / "journal.jsonl").read_text()
