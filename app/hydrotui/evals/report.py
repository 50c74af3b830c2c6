"""Write an experiment as a Markdown page. It quotes references, so it stays in the experiment's folder."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from hydrotui.agent.llm.spending import Spending
from hydrotui.display import duration
from hydrotui.evals.grades import ReadingErrors
from hydrotui.evals.plots import plot_classes, plot_scores
from hydrotui.evals.record import REPORT, Attempt, Design, Experiment
from hydrotui.evals.scores import UNCLASSED, ArmScores, Score, caveats, standings
from hydrotui.sessions.credentials import redact
from hydrotui_engine.machine.files import write_text
from hydrotui_engine.reporting.markdown import bullets, escape, section, table

_FIGURES = "figures"
_ENDINGS = {
    "done": "by itself",
    "step_limit": "out of steps",
    "limit": "at a limit",
    "failed": "empty or cut-off reply",
}


def write_report(experiment: Experiment) -> Path:
    design, found = experiment.design, standings(experiment)
    labels = [_label(design, each) for each in found]
    graded = any(each.overall.graded for each in found)

    def figure(name: str, draw: Callable[[Path], None]) -> str:
        if not graded:
            return ""
        draw(experiment.folder / _FIGURES / name)
        return f"![By {name}]({_FIGURES}/{name}.png)"

    def compared(name: str, scores: Sequence[Mapping[str, Score]]) -> str:
        rows = [(row, *(str(column[row]) for column in scores)) for row in scores[0]]
        plot = figure(name, lambda stem: plot_scores(stem, dict(zip(labels, scores, strict=True))))
        return section(f"## By {name}", table((name.capitalize(), *labels), rows), plot)

    overall = {"": {str(each.arm): each.overall for each in found}}
    blocks = [
        "# Evaluation",
        escape(_summary(design)),
        bullets(caveats(experiment)),
        section("## By model", *_models(experiment, found), figure("model", lambda stem: plot_scores(stem, overall))),
        compared("field", [each.fields for each in found]),
        compared("task", [each.tasks for each in found]),
        section(
            "## By error class",
            *_classes(design, found, labels),
            figure("class", lambda stem: plot_classes(stem, found, labels)),
        ),
        _readings(found, labels),
        _attempts(experiment.attempts()),
    ]
    write_text(experiment.folder / REPORT, redact("\n\n".join(filter(None, blocks))) + "\n")
    return experiment.folder / REPORT


def _label(design: Design, standing: ArmScores) -> str:
    """Return an arm's label, which names only what tells it from the others."""
    if not design.ablations[1:]:
        return standing.arm.model
    return str(standing.arm) if design.models[1:] else standing.arm.ablation


def _summary(design: Design) -> str:
    authors = ", ".join(f"{count} {name}" for name, count in Counter(task.author for task in design.tasks).items())
    return (
        f"Tasks: {len(design.tasks)} (by author: {authors}). Repeats: {design.repeats}. "
        f"Judge: {design.judge or 'none'}. Scores run from 0 to 100, and each task weighs the same. After ± stands "
        "the standard deviation of one pass through the tasks; the error of the mean is smaller by the square root "
        "of the repeats."
    )


def _models(experiment: Experiment, found: Sequence[ArmScores]) -> list[str]:
    header = ("Model", "Ablation", "Score", "Graded", "Out of steps", "Time", "Cost", "Judge's cost")
    rows = [
        (
            *each.arm,
            str(each.overall),
            f"{each.overall.graded} of {each.overall.planned}",
            str(sum(bool(one.solution and one.solution.outcome == "step_limit") for one in each.attempts)),
            duration(sum(one.seconds for one in each.attempts)) if each.attempts else "",
            _cost(each.solving),
            _cost(each.judging),
        )
        for each in found
    ]
    return [table(header, rows), escape(f"Spent in all, with tries that were discarded: {_cost(experiment.spent)}.")]


def _cost(spent: Spending) -> str:
    return str(spent) if spent.requests else "nothing"


def _classes(design: Design, found: Sequence[ArmScores], labels: Sequence[str]) -> list[str]:
    names = [name for name in found[0].classes if name != UNCLASSED or any(each.classes[name] for each in found)]
    rows = [(name, *(str(each.classes[name]) for each in found)) for name in names]
    source = "" if design.judge else " With no judge, a class follows from the final answer alone, not the working."
    return [f"Each part of each graded attempt has one class.{source}", table(("Class", *labels), rows)]


def _readings(found: Sequence[ArmScores], labels: Sequence[str]) -> str:
    def row(label: str, task: str, errors: ReadingErrors, *, units: bool = True) -> tuple[str, ...]:
        means = "; ".join(f"{error:.3g} {unit or '(no unit)'}" for unit, error in errors.by_unit.items())
        scaled = "" if errors.in_tolerances is None else f"{errors.in_tolerances:.3g}"
        return label, task, f"{errors.readings - errors.missing} of {errors.readings}", means if units else "", scaled

    rows = []
    for label, each in zip(labels, found, strict=True):
        rows += [row(label, task, errors) for task, errors in each.readings.items()]
        if len(each.readings) > 1:
            rows.append(row(label, "all", each.all_readings, units=False))
    header = ("Solver", "Task", "Readings given", "Mean absolute error", "In tolerances")
    note = "A reading that is missing, or has a wrong dimension, loses its points and is in no mean error."
    return section("## Reading figures", note if rows else "", table(header, rows))


def _attempts(attempts: Sequence[Attempt]) -> str:
    rows = []
    for each in attempts:
        score = f"ungraded: {each.ungraded}" if each.score is None else f"{each.score:.1f}"
        ended = f"{_ENDINGS.get(end.outcome, end.outcome)}, at step {end.steps}" if (end := each.solution) else ""
        rows.append((str(each.slot), score, ended, each.session))
    lost = [(str(each.slot), *loss) for each in attempts for loss in _losses(each)]
    conditions = [(str(count), text) for text, count in Counter(each.conditions for each in attempts).items()]
    return section(
        "## Attempts",
        "`hydrotui replay SESSION` plays one." if rows else "",
        table(("Attempt", "Score", "Ended", "Session"), rows),
        section("### Points lost", table(("Attempt", "Part", "Answer", "Reference", "Class", "Reason"), lost)),
        section("### Conditions", table(("Attempts", "Version and limits"), conditions)),
    )


def _losses(attempt: Attempt) -> Iterator[tuple[str, ...]]:
    for part in attempt.grade.parts if attempt.grade and attempt.score is not None else ():
        short = [mark.reason for mark in part.marks if mark.earned < mark.points]
        if part.error_class != "correct" or short:
            reason = " ".join([part.reason, *short])
            yield part.name, part.answer or "", part.expected or "", part.error_class or UNCLASSED, reason
