"""Diagnose the machine and what the assistant needs: git, a sandbox and a model."""

import os
from dataclasses import replace
from pathlib import Path

from hydrotui.agent.llm.model import Endpoint, ModelError, missing_variables
from hydrotui.agent.settings import limits, model_settings
from hydrotui.sessions.credentials import redact, secrets_hidden
from hydrotui_engine.doctor import Finding, ask_program, examine_machine
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.sandbox import sandbox_fault


def examine(folder: Path, model: str | None) -> list[Finding]:
    """Run every check. No child process sees a key, and no finding holds one."""
    with secrets_hidden():
        findings = [*examine_machine(folder), _git(), _sandbox()]
    findings += _models(model)
    return [replace(each, detail=redact(each.detail), remedy=redact(each.remedy)) for each in findings]


def can_run(findings: list[Finding]) -> bool:
    return all(each.verdict != "failed" for each in findings)


def _git() -> Finding:
    well, said = ask_program(os.environ.get("GIT_PYTHON_GIT_EXECUTABLE") or "git", "--version")
    if well:
        return Finding("git", "ok", said.removeprefix("git version "))
    return Finding("git", "warning", f"cannot be run: {said}", "Install git, or sessions keep no history of commits.")


def _sandbox() -> Finding:
    if fault := sandbox_fault():
        remedy = "A model's scripts run with all your rights once you approve them. On Linux, bubblewrap confines them."
        return Finding("sandbox", "absent", fault, remedy)
    return Finding("sandbox", "ok", "bubblewrap works")


def _models(main: str | None) -> list[Finding]:
    try:
        chosen = model_settings(main)
        limits()
    except InputError as error:
        return [Finding("model", "warning", "its settings cannot be read", str(error))]
    others = {
        "vision model": (chosen.vision, chosen.vision_address),
        "review model": (chosen.review, chosen.review_address),
    }
    findings = [replace(_model(Endpoint(*each)), subject=subject) for subject, each in others.items() if each[0]]
    return [_model(Endpoint(chosen.main, chosen.address)), *findings]


def _model(endpoint: Endpoint) -> Finding:
    model = endpoint.model
    if not model:
        remedy = "To converse, set HYDROTUI_MODEL to a litellm name, such as openai/NAME. Commands need no model."
        return Finding("model", "absent", "none is chosen", remedy)
    try:
        missing = missing_variables(endpoint)
    except ModelError as error:
        return Finding("model", "warning", f"litellm does not know {model}", str(error))
    if missing:
        remedy = "Export what is missing before starting hydrotui. For a local server, any key will do."
        return Finding("model", "warning", f"{model} lacks {', '.join(missing)}", remedy)
    return Finding("model", "ok", f"{model}: no setting is known to be missing (its server was not asked)")
