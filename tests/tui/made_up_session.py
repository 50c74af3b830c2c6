"""Events for the snapshots. The numbers are made up, and the model is none."""

import base64
import json
import zlib
from datetime import UTC, datetime, timedelta

from hydrotui.sessions import events

RUN = "runs/001"
STUDY = """\
name = "oxygen"
events = 80
collision = { projectile = "O", target = "O", sqrt_s = 5360, centrality = [0, 5] }

[hydro]
dimensions = 2  # boost invariant
"""
DIFF = """\
--- study.toml
+++ study.toml
@@ -5,2 +5,5 @@
 [hydro]
 dimensions = 2  # boost invariant
+[variants.base]
+[variants.viscous]
+hydro.shear.minimum = 0.2
"""
ANSWER = r"""Raising $\eta/s$ to 0.2 **lowers** $v_2$ and raises $\langle p_T \rangle$ [GeV]:

| variant | $v_2$ |
|---|---|
| base | 0.0645 ± 0.0022 |
| viscous | 0.0565 ± 0.0022 |

- The events are paired, so the difference is sharper than either value.
- `[hydro]` is boost invariant here, and rho(v2^2,[pT]) was not measured.
"""
TIERS = {
    "environment": "cpu back end, single precision, 2 workers",
    "first output": "event 0 ran from tau = 0.6 to 7.75 fm, and its hadrons were stored and read back",
    "observable": "event 0: dNch/deta = 137.8, mean pT = 0.815 GeV",
    "physics": "event 0: energy balance +0.40%, hot matter 3.8 fm from the edge",
}
# By observable: its unit, its values in the two variants, and the spread of one event.
TRUTH = {
    "dnch_deta": ("", 135.3, 138.7, 17.0),
    "mean_pt": ("GeV", 0.823, 0.861, 0.047),
    "v2": ("", 0.0641, 0.0561, 0.02),
    "v3": ("", 0.0313, 0.0291, 0.011),
}
VARIANTS = ("base", "viscous")
PUBLISHED = {name: {"dnch_deta": events.Published(value=135, error=4, source="made up")} for name in VARIANTS}


def status(state, done, outcomes=("passed",) * 4, **more):
    tiers = [
        events.Tier(number=number, name=name, outcome=outcome, evidence=evidence * (outcome == "passed"))
        for number, ((name, evidence), outcome) in enumerate(zip(TIERS.items(), outcomes, strict=True), 1)
    ]
    variants = {name: events.Progress(done=done, failed=0, total=80) for name in VARIANTS}
    passed = outcomes.count("passed")
    return events.RunUpdated(
        run=RUN, state=state, name="oxygen", backend="cpu", tiers=tiers, deepest_tier=passed, variants=variants, **more
    )


def observables(count):
    def measured(unit, value, spread):
        return events.Measurement(value=value + 1.7 * spread / count, error=spread / count**0.5, unit=unit)

    return {
        variant: {name: measured(unit, values[number], spread) for name, (unit, *values, spread) in TRUTH.items()}
        for number, variant in enumerate(VARIANTS)
    }


def estimate(count):
    counts = dict.fromkeys(VARIANTS, count)
    return events.RunEstimated(run=RUN, events=counts, observables=observables(count), published=PUBLISHED)


def film():
    """An ellipse. It has one frame, so that it looks the same whenever it is seen."""
    pixels = bytes(
        max(100 - ((2 * x - 47) ** 2 * 2 + (2 * y - 47) ** 2) // 16, 0) for y in range(48) for x in range(48)
    )
    return events.RunFilmed(
        run=RUN,
        variant="base",
        event=0,
        pixels=48,
        half_width=8.5,
        temperature_step=0.004,
        freezeout_temperature=0.137,
        frames=(events.FilmFrame(tau=1.2, temperatures=base64.b64encode(zlib.compress(pixels)).decode()),),
    )


def ending():
    differences = {
        name: events.Difference(
            value=viscous - base, error=spread / 40, unit=unit, verdict="higher" if viscous > base else "lower"
        )
        for name, (unit, base, viscous, spread) in TRUTH.items()
    }
    comparisons = {"viscous": events.Comparison(reference="base", differences=differences)}
    return events.RunEnded(
        status=status("done", 80), observables=observables(80), comparisons=comparisons, published=PUBLISHED
    )


def called(name, **arguments):
    return events.ToolStarted(call=events.ToolCall(id=name, name=name, arguments=json.dumps(arguments)), by="model")


def stamped(*happenings):
    noon = datetime(2026, 1, 1, 12, tzinfo=UTC)
    return [each.model_copy(update={"time": noon + timedelta(seconds=n)}) for n, each in enumerate(happenings)]


USAGE = events.Usage(input_tokens=9000, output_tokens=300, dollars=0.03)
STORY = stamped(
    events.StudyChanged(path="study.toml", text=STUDY),
    events.ModelChosen(model="made/up"),
    events.UserMessage(text="How does v2 in central O+O respond to eta/s?"),
    events.ModelReply(model="made/up", text="I will compare two values on the same events.", usage=USAGE),
    called("edit_study", set=["variants.viscous.hydro.shear.minimum=0.2"]),
    events.ToolFinished(call_id="edit_study", ok=True, summary="two variants", text=DIFF, layout="diff"),
    called("launch_run"),
    events.ApprovalAsked(
        call_id="launch_run", question="Launch oxygen in runs/001? 160 events: about 25 s on 2 cores."
    ),
    events.ApprovalAnswered(call_id="launch_run", granted=True),
    events.RunLaunched(run=RUN, study=STUDY, call_id="launch_run"),
    events.ToolFinished(call_id="launch_run", ok=True, summary="launched runs/001", text="Launched runs/001."),
    status("validating", 0, ("passed", "running", "pending", "pending")),
    film(),
    *map(estimate, (8, 16, 32, 48)),
    status("running", 48, message="running events", seconds_left=12, events_per_minute=320),
    ending(),
    events.ModelReply(model="made/up", text=ANSWER, usage=USAGE, context_size=128_000),
    events.TurnEnded(outcome="done"),
)
_ENDED = [event.kind for event in STORY].index("run_ended")
_ASKED = [event.kind for event in STORY].index("approval_asked") + 1
ASKING, RUNNING, FINISHED = STORY[1:_ASKED], STORY[_ASKED:_ENDED], STORY[_ENDED:]
