"""Tools that draw figures and write the report."""

import os
from pathlib import Path
from urllib.parse import quote

from pydantic import Field

from hydrotui.agent.claims.review import check_text
from hydrotui.agent.number_check import untraced_note
from hydrotui.agent.registry import Context, Output, Toolbox
from hydrotui.agent.runs.analysis import Analysed, analyse
from hydrotui.agent.runs.verdicts import judge_hypotheses, judge_responses, verdicts_markdown, verdicts_text
from hydrotui.agent.safety.paths import allowed_path
from hydrotui.agent.safety.study_files import faults_withheld
from hydrotui.agent.threads import uninterrupted
from hydrotui.agent.tools.results import UnderCuts
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.steps import remembered
from hydrotui_engine.errors import InputError
from hydrotui_engine.observables.registry import select
from hydrotui_engine.reporting.markdown import escape, section
from hydrotui_engine.reporting.plots.catalogue import Ratio, Request, make_chart
from hydrotui_engine.reporting.plots.render import save_chart
from hydrotui_engine.studies.output.report import report_findings

TOOLS = Toolbox()


class Plot(UnderCuts):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,60}$", description="Of the files, with no suffix")
    observables: list[str] = Field(min_length=1, max_length=12, description="Such as v2, v2(pt), summary or viscosity")
    variants: list[str] = Field([], description="Empty means all")
    against: str = Field("", description="The x axis: centrality, nch or a key")
    ratio: Ratio = "auto"


class WriteUp(UnderCuts):
    question: str = Field("", description="What the study asks")
    discussion: str = Field(
        "", description="Markdown: the answer, the mechanism, the limits and the next step. No tables: code adds them."
    )
    figures: list[str] = Field([], description="Paths of further PNG files to show")


def _draw(context: Context, found: Analysed, given: Plot) -> Output:
    try:
        chart = make_chart(found.findings, Request(given.observables, given.against, given.ratio, given.variants))
    except InputError as error:
        raise InputError(f"{error}\n{found.custom_fault}".rstrip()) from None
    stem = _own_folder(context, "figures", given.name) / given.name
    with context.session.remaking(context.call_id, stem.parent.glob(f"{given.name}.*")):
        png, pdf, numbers, caption = _relative(context, save_chart(chart, stem))
    context.session.commit(f"Draw {png}", paths=[png, numbers, caption])
    rows = [f"Drew {png} and {pdf} from {found.run}; the plotted numbers are in {numbers}.", chart.caption]
    return Output(png, "\n".join([*rows, *(f"note: {note}" for note in chart.notes)]), figures=(png,))


def _write(context: Context, found: Analysed, given: WriteUp) -> Output:
    shown = [allowed_path(context, name, write=False) for name in given.figures]
    if missing := [
        name for name, path in zip(given.figures, shown, strict=True) if path.suffix != ".png" or not path.is_file()
    ]:
        raise InputError(f"{missing[0]} is not a PNG file. Draw it first, or leave it out.")
    out = _own_folder(context, f"reports/{Path(found.run).name}", "**/*")
    hypotheses = judge_hypotheses(found, context.session.events)
    responses = list(judge_responses(found, found.usual_pairs, select("main")))
    checked = check_text(redact(given.discussion).strip(), remembered(context.session.events))
    discussion, untraced = checked.text, untraced_note(checked.untraced)
    opening = [
        section("## Question", escape(redact(given.question))),
        section(
            "## Discussion",
            "*Model-written. Code made the other sections, from the stored events.*" if discussion else "",
            "\n".join(f"> {line}".rstrip() for line in discussion.splitlines()),
            f"**{escape(untraced)}**" if untraced else "",
            *(f"![{escape(path.stem)}]({quote(os.path.relpath(path, out))})" for path in shown),
        ),
        verdicts_markdown(hypotheses, [each for each in responses if each.verdict == "contradicted"]),
    ]
    with context.session.remaking(context.call_id, out.rglob("*")):
        report = report_findings(
            found.findings, out, "\n\n".join(filter(None, opening)), verdicts_markdown([], responses)
        )
    path, *figures = _relative(context, [report.path, *(each for each in report.figures if each.suffix == ".png")])
    beside = [
        each.with_suffix(suffix) for each in report.figures if each.suffix == ".png" for suffix in (".csv", ".txt")
    ]
    extra = [name for name in _relative(context, [report.appendix, *beside, *shown]) if not name.startswith("..")]
    context.session.commit(f"Write the report of {found.run}", paths=[path, *figures, *extra])
    rows = [f"Wrote {path}, with {', '.join(figures) or 'no figure'}.", *(f"note: {note}" for note in report.notes)]
    if untraced:
        rows.append("The discussion has numbers that no tool gave, and the report marks them. Mend it, and call again:")
        rows += [f"note: {fault}" for fault in checked.faults]
    rows.append(verdicts_text(hypotheses, []))
    return Output(path, "\n".join(rows).rstrip(), custom_left_out=bool(found.custom_fault), figures=tuple(figures))


def _own_folder(context: Context, name: str, written: str) -> Path:
    """Return a folder to write in, refusing any link that a script has left: figures are written unconfined."""
    folder = allowed_path(context, name, write=True, report=True)
    for path in (*folder.glob(written), *folder.glob(f"{written}.*")):
        if path.is_symlink():
            raise InputError(f"{path} is a link, and would be written through. Remove it first.")
    return folder


def _relative(context: Context, paths: list[Path]) -> list[str]:
    return [os.path.relpath(path, context.session.folder.resolve()) for path in paths]


@TOOLS.tool(
    "Draw a run's results, with data and a ratio panel, in figures/.",
    rerun="plot",
)
async def plot_results(context: Context, given: Plot) -> Output:
    found = await analyse(context, context.runs.find(given.run), given.cuts)
    return await uninterrupted(lambda: _draw(context, found, given))


@TOOLS.tool(
    "Write a run's report as Markdown in reports/, replacing any earlier one. You give the question and the "
    "discussion; code adds the verdicts, tables, figures, measured data, methods and provenance.",
    rerun="report",
)
async def write_report(context: Context, given: WriteUp) -> Output:
    found = await analyse(context, context.runs.find(given.run), given.cuts)
    with faults_withheld(context, found.files):
        return await uninterrupted(lambda: _write(context, found, given))
