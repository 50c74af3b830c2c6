"""These typed events are everything that happens in a session. Front ends show them and nothing else.

This is a stored format. Within one `FORMAT`, kinds and optional fields may be added, and readers pass over
those they do not know; nothing is renamed, removed or given another meaning. No event holds the session's
absolute path, so a session can be moved.
"""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, model_validator

FORMAT = 1

Actor = Literal["user", "model"]
Layout = Literal["text", "diff", "toml"]
Halt = Literal["refused", "interrupted", "skipped"]  # why a call did not finish, though nothing failed
Outcome = Literal["done", "interrupted", "step_limit", "limit", "failed"]
# What needs approval, with its name in the question. One answer may cover a kind, so a kind holds one sort of risk.
Action = (
    Annotated[Literal["launch"], "launches"]
    | Annotated[Literal["slurm_setup"], "set-up lines of Slurm jobs"]
    | Annotated[Literal["shell"], "shell commands"]
    | Annotated[Literal["python"], "Python"]
    | Annotated[Literal["read_outside"], "reading codes outside the workspace"]
    | Annotated[Literal["write_outside"], "writes outside the workspace"]
    | Annotated[Literal["other_code"], "running other simulation codes"]
    | Annotated[Literal["repair"], "repairs"]
    | Annotated[Literal["network"], "INSPIRE, arXiv and HEPData"]
    | Annotated[Literal["mcp"], "MCP tools"]
)
ACTIONS: dict[str, str] = {get_args(kind)[0]: words for kind, words in map(get_args, get_args(Action))}
Part = Literal[  # of a result
    "value",
    "difference",  # from the reference, on the same events
    "ratio",
    "change",  # in percent of the reference
    "sigma",
    "measured",  # by an experiment
    "as_measured",  # the model under that measurement's cuts
    "pull",
    "over_data",
    "excess",  # of the model, in percent of the data
]
WAIVERS = {
    "undoable": "Not asked: sandboxed, and /undo takes it back.",
    "remembered": "Not asked: you have allowed this always.",
}
Role = Literal["vision", "review", "summary"]  # of a model that is asked outside the conversation


class JournalModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


class Timed(JournalModel):
    kind: str
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


class Opened(Timed):
    """This comes before the first event that each process writes."""

    kind: Literal["opened"] = "opened"
    format: int
    version: str  # of hydrotui


class ModelChosen(Timed):
    kind: Literal["model_chosen"] = "model_chosen"
    model: str


class UserMessage(Timed):
    """This message begins a turn with the model."""

    kind: Literal["user_message"] = "user_message"
    text: str


class Steered(Timed):
    """The user typed this during a turn, and the model reads it from here on."""

    kind: Literal["steered"] = "steered"
    text: str


class Woken(Timed):
    """This begins a turn with the model, because a run or calibration that it left going has ended."""

    kind: Literal["woken"] = "woken"
    run: str


class UserCommand(Timed):
    """This is a slash command, as typed."""

    kind: Literal["user_command"] = "user_command"
    text: str


class ToolCall(JournalModel):
    id: str  # unique in the session
    name: str
    arguments: str  # as the model wrote them: JSON, possibly broken
    echo: dict[str, JsonValue] = {}  # what the provider wants sent back with this call, such as a signature


class Usage(JournalModel):
    input_tokens: int
    output_tokens: int
    dollars: float | None  # None where the price is unknown
    cached_tokens: int = 0  # of the input, read from the provider's cache


class ModelReply(Timed):
    kind: Literal["model_reply"] = "model_reply"
    model: str
    text: str
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    echo: dict[str, JsonValue] = {}  # what this model's provider wants sent back, such as signed reasoning
    reasoning: str = ""  # as far as the provider shows it; its numbers are not checked
    stopped: str = ""  # what ended it early, such as a filter, in words that follow "The reply"
    untraced: tuple[str, ...] = ()  # numbers that no result of their name bears out, nor the user's words
    draft: str = ""  # what the model wrote, where code has since printed its citations or held it back
    returned: str = ""  # what the model was told to mend. Such a reply has no `text`, and the user does not read it.
    context_size: int | None = None  # tokens that the model can read at once, where that is known


class Consulted(Timed):
    """This is a request outside the conversation."""

    kind: Literal["consulted"] = "consulted"
    role: Role
    model: str
    usage: Usage | None = None


class Compacted(Timed):
    """From here on the model reads `summary` in place of what came before."""

    kind: Literal["compacted"] = "compacted"
    summary: str
    kept_from: str | None = None  # a call's id: the reply that made it, and all after it, are still read in full


class ToolStarted(Timed):
    kind: Literal["tool_started"] = "tool_started"
    call: ToolCall
    by: Actor


class ApprovalAsked(Timed):
    kind: Literal["approval_asked"] = "approval_asked"
    call_id: str
    question: str
    action: Action = "launch"


class ApprovalAnswered(Timed):
    kind: Literal["approval_answered"] = "approval_answered"
    call_id: str
    granted: bool
    for_session: bool = False  # and so for every action of its kind, until hydrotui exits
    for_good: bool = False  # and for this very question in this workspace, after that too
    waived: Literal["undoable", "remembered"] | None = None  # why the user was not asked
    reason: str = ""


class NamedResult(JournalModel):
    """This is one observable of one variant, or one bin of a curve, as a tool gave it."""

    run: str
    variant: str
    observable: str
    parts: dict[Part, tuple[float, float | None]]  # each with its error
    unit: str = ""
    reference: str = ""  # the variant that it is compared with
    bin: tuple[float, float] | None = None
    cuts: str = ""  # those that are not the run's own
    provisional: bool = False

    @property
    def family(self) -> str:
        """This is the observable's name without a curve's variable."""
        return self.observable.partition("(")[0]


class LookedUp(JournalModel):
    """This is a paper whose record a service has sent."""

    keys: tuple[str, ...]  # its identifiers in lower case, such as arxiv:1602.01119
    label: str  # its authors and year


class ToolFinished(Timed):
    kind: Literal["tool_finished"] = "tool_finished"
    call_id: str
    ok: bool
    summary: str  # one line
    text: str  # what the caller reads
    layout: Layout = "text"
    exit_status: int | None = None  # of a script that failed by itself, and was not stopped
    run_was_live: bool | None = None  # whether the session's run was still going when the call read its results
    custom_left_out: bool = False  # the study's custom observables were refused, or failed
    halt: Halt | None = None
    figures: tuple[str, ...] = ()  # the pictures that it drew
    results: tuple[NamedResult, ...] = ()  # those in the text, which an answer may cite
    papers: tuple[LookedUp, ...] = ()


class StudyChanged(Timed):
    """This is the whole study file, as first seen and after each change."""

    kind: Literal["study_changed"] = "study_changed"
    path: str
    text: str
    call_id: str | None = None  # None where no tool made the change


class FilesWritten(Timed):
    """These files of the workspace were made or changed by a tool or a script. The next commit takes them in."""

    kind: Literal["files_written"] = "files_written"
    call_id: str
    paths: tuple[str, ...]  # also those that a script removed
    existed: tuple[str, ...] = ()  # those of them that are known to have been there before
    backup: str = ""  # the folder with the earlier versions that git lacked
    private: tuple[str, ...] = ()  # those of the paths that no commit takes in

    @property
    def shared(self) -> list[str]:
        return [path for path in self.paths if path not in self.private]


class RunLaunched(Timed):
    """A run is launched. This is written first, so that a kill cannot leave a run that the session does not know."""

    kind: Literal["run_launched"] = "run_launched"
    run: str  # its folder
    study: str  # the text of the study file
    call_id: str
    revision: int | None = None  # of the engine's physics
    analysis_revision: int = 1  # of its estimators
    inputs: dict[str, str] = {}  # the SHA-256 of each file that the study names
    tiers_only: bool = False  # no production follows the validation
    reused: tuple[str, ...] = ()  # the earlier runs from which it took finished events


class Tier(JournalModel):
    number: int
    name: str
    outcome: str  # pending, running, passed, failed or blocked
    evidence: str = ""  # what was measured, or the blocker


class Progress(JournalModel):
    done: int
    failed: int
    total: int


class RunUpdated(Timed):
    """This is the whole state of a run at one moment."""

    kind: Literal["run_updated"] = "run_updated"
    run: str
    state: str  # as in `hydrotui status`
    message: str = ""  # what is going on, or why it ended
    name: str = ""  # of the study
    backend: str | None = None  # the one really used
    device: str | None = None
    tiers: tuple[Tier, ...] = ()
    deepest_tier: int = 0
    variants: dict[str, Progress] = {}
    warnings: tuple[str, ...] = ()
    seconds_left: float | None = None
    events_per_minute: float | None = None
    outside: bool = False  # an outside code's scan or pipe: it counts points, and its tiers are its skill's
    validated: bool = False  # it was only to be validated, and was

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: Any) -> Any:
        """Derive `validated` for a journal that has it only in words."""
        if isinstance(fields, dict) and str(fields.get("message")).startswith("Validated,"):
            return {"validated": fields.get("state") == "stopped"} | fields
        return fields

    @property
    def live(self) -> bool:
        return self.state in ("validating", "queued", "running")

    @property
    def progress(self) -> Progress:
        """Sum the progress of all variants."""
        counts = self.variants.values()
        return Progress(**{name: sum(getattr(each, name) for each in counts) for name in ("done", "failed", "total")})

    @property
    def shown_state(self) -> str:
        """Return the state for display: "validated" for a run that stopped there as planned."""
        return "validated" if self.validated else self.state


class Measurement(JournalModel):
    value: float | None
    error: float | None
    unit: str = ""


class Difference(Measurement):
    verdict: str
    significance: float | None = None  # in Gaussian sigma
    ratio: Measurement | None = None


class Comparison(JournalModel):
    """This is a variant less its reference, on the same events."""

    reference: str
    differences: dict[str, Difference]


class Published(Measurement):
    """This is a measurement of the same system and centrality."""

    source: str
    model: Measurement | None = None  # the run's value under the measurement's cuts, if they are not the run's own


class PublishedCurve(JournalModel):
    """This is how a curve stands to its measurement."""

    points: int
    ratio: float | None  # of the model to the data, on average
    pull: float | None  # root mean square
    source: str


class RunEstimated(Timed):
    """These are the provisional main observables of a run that is still going."""

    kind: Literal["run_estimated"] = "run_estimated"
    run: str
    events: dict[str, int]  # by variant: how many went into its values
    observables: dict[str, dict[str, Measurement]]  # by variant, then by name
    published: dict[str, dict[str, Published]] = {}  # likewise


class FilmFrame(JournalModel):
    tau: float  # fm
    temperatures: str  # base64 of zlib of one byte to a pixel, row by row from the lowest y
    pictures: dict[str, str] = {}  # likewise: "T_eta" along the beam; with baryons "e" and "n" too, and their "_eta"


class RunFilmed(Timed):
    """This is one real event of a run as it cools. A later film of the same event has more frames."""

    kind: Literal["run_filmed"] = "run_filmed"
    run: str
    variant: str
    event: int
    pixels: int  # along x, and along y
    half_width: float  # fm, from the middle of the picture to its edge
    temperature_step: float  # GeV, of one unit of a pixel's byte
    freezeout_temperature: float  # GeV
    eta_reach: float | None = None  # from eta_s = 0 to the edge of a picture along the beam, if there are any
    steps: dict[str, float] = {}  # with baryons: e = step byte^4 [GeV/fm^3] and n = step byte^2 [1/fm^3]
    freezeout_energy: float | None = None  # GeV/fm^3, with baryons
    frames: tuple[FilmFrame, ...]


class RunLogged(Timed):
    """These are the last lines of a run's log, in place of those before."""

    kind: Literal["run_logged"] = "run_logged"
    run: str
    text: str


class RunEnded(Timed):
    kind: Literal["run_ended"] = "run_ended"
    status: RunUpdated
    published: dict[str, dict[str, Published]] = {}  # by variant, then by name
    published_curves: dict[str, dict[str, PublishedCurve]] = {}  # likewise
    events: dict[str, Progress] = {}  # by variant. A class that is cut from several runs is not in `status`.
    asked: tuple[str, ...] = ()  # the numbers that the study names, which every table shows
    observables: dict[str, dict[str, Measurement]] = {}  # by variant, then by name
    comparisons: dict[str, Comparison] = {}  # by variant
    notes: tuple[str, ...] = ()  # what to know in reading the numbers, such as why events failed
    figure: str | None = None


class CustomMeasured(Timed):
    """These are a run's custom observables, under its own cuts. They are programs, so `RunEnded` lacks them."""

    kind: Literal["custom_measured"] = "custom_measured"
    run: str
    observables: dict[str, dict[str, Measurement]]  # by variant, then by name
    comparisons: dict[str, Comparison] = {}  # by variant


class CalibrationSeen(Timed):
    """A calibration is about to start in this folder, or has this state. Progress is shown, never stored."""

    kind: Literal["calibration_seen"] = "calibration_seen"
    folder: str
    emulator: str = ""  # once it is done
    figures: tuple[str, ...] = ()
    state: Literal["running", "done", "failed", "stopped", "cancelled"] | None = None
    message: str = ""

    @property
    def starts(self) -> bool:
        return not (self.state or self.emulator)

    @property
    def ended(self) -> bool:
        return self.state not in (None, "running")


class EmulatorAsked(Timed):
    """An emulator was asked at these parameters; with none, at its best point."""

    kind: Literal["emulator_asked"] = "emulator_asked"
    emulator: str  # its file
    parameters: dict[str, float] = {}


class HypothesisStated(Timed):
    """This is what is expected of a variant against a reference. Code judges it; nothing withdraws it."""

    kind: Literal["hypothesis_stated"] = "hypothesis_stated"
    variant: str
    reference: str
    observables: tuple[str, ...]
    expected: Literal["higher", "lower", "same"]
    within: float | None = None  # of "same": a relative tolerance
    reason: str
    contrast: dict[str, tuple[JsonValue, JsonValue]]  # each key that differed: in the reference, in the variant
    after_results: bool


class PlanStep(JournalModel):
    text: str
    state: Literal["todo", "doing", "done"]


class Planned(Timed):
    """This is the model's whole plan, in place of the one before."""

    kind: Literal["planned"] = "planned"
    steps: tuple[PlanStep, ...]


class Notice(Timed):
    """This is the program's own word to the user."""

    kind: Literal["notice"] = "notice"
    level: Literal["info", "warning", "error"]
    text: str


class TurnEnded(Timed):
    kind: Literal["turn_ended"] = "turn_ended"
    outcome: Outcome


class Undone(Timed):
    """A step was taken back. Its events stay in the journal, and the model no longer reads them."""

    kind: Literal["undone"] = "undone"
    first: AwareDatetime  # the time of the step's first event
    last: AwareDatetime  # and of its last
    changes: str = ""  # what became of the files and the runs


class ForkedFrom(Timed):
    """All before this happened in another session, which keeps the events of those runs."""

    kind: Literal["forked_from"] = "forked_from"
    session: str  # its name
    commit: str


class SessionWanted(Timed):
    """This asks the front end to close the session and open another. It is shown, never stored."""

    kind: Literal["session_wanted"] = "session_wanted"
    folder: str | None = None  # absolute; with None the user picks one


class Committed(Timed):
    """A commit was made. This is shown, never stored: the repository is its record."""

    kind: Literal["committed"] = "committed"
    commit: str


class ToolPrinted(Timed):
    """These are a call's last lines so far. They are shown, never stored: its `ToolFinished` has them."""

    kind: Literal["tool_printed"] = "tool_printed"
    call_id: str
    text: str


class ReplyFragment(Timed):
    """This is part of a streaming reply. It is shown, never stored: the `ModelReply` has all of it."""

    kind: Literal["reply_fragment"] = "reply_fragment"
    text: str


class ReasoningFragment(Timed):
    """This is part of the reasoning before a reply. It is shown, never stored: the `ModelReply` has all of it."""

    kind: Literal["reasoning_fragment"] = "reasoning_fragment"
    text: str


class ReplyWithdrawn(Timed):
    """The fragments so far belong to no reply. This is shown, never stored."""

    kind: Literal["reply_withdrawn"] = "reply_withdrawn"


Event = Annotated[
    Opened
    | ModelChosen
    | UserMessage
    | Steered
    | Woken
    | Consulted
    | Compacted
    | ReplyWithdrawn
    | UserCommand
    | ModelReply
    | ToolStarted
    | ApprovalAsked
    | ApprovalAnswered
    | ToolFinished
    | StudyChanged
    | FilesWritten
    | RunLaunched
    | RunUpdated
    | RunEstimated
    | RunFilmed
    | RunLogged
    | RunEnded
    | CustomMeasured
    | CalibrationSeen
    | EmulatorAsked
    | HypothesisStated
    | Planned
    | Notice
    | TurnEnded
    | Undone
    | ForkedFrom
    | SessionWanted
    | Committed
    | ToolPrinted
    | ReasoningFragment
    | ReplyFragment,
    Field(discriminator="kind"),
]
