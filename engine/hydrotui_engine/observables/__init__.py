"""From the moments of each event to observables with errors.

    ensemble = Ensemble(analysis, edges)  # one variant; `edges` of its centrality class, if it has any
    for event in events:  # streams: each event becomes a row of a few kB
        ensemble.add(event)  # in order of index, for identical bits; a failed one is skipped
    summary = ensemble.summary()
    summary.observables  # dict[str, Estimate]: .value, .error (None where undefined)
    summary.curves  # dict[str, Curve]: .variable, .edges, .values, .errors
    summary.descriptions  # dict[str, Description]: .meaning, .unit, .label

    compare(ensemble, reference)  # dict[str, Comparison], on the events that both have
    ensemble.add_initial(index, properties)  # in place of `add`: an initial state with no hydro
    check_analysis(analysis)  # InputError for a bad `custom` or `measured` file; runs no code of the user's

Results are frozen dataclasses of plain numbers, never NaN: `dataclasses.asdict` makes them JSON. Paths in an
`Analysis` are made absolute by `analysis.located(folder)`. `hydrotui_engine.reporting.figures` draws summaries:

    save_summary_figure({variant: summary, ...}, stem, title=name)  # writes and returns stem.png, stem.pdf
    save_event_figure(event, analysis, stem, title=name)  # stem.png; shows event.surface if it was kept

`observable`, `EventData` and `Hadrons` are for the files of `analysis.custom`, and are public, as are the fields of
the results. The rest is private: users have `hydrotui_engine.measure` and `hydrotui_engine.compare`.
"""

from hydrotui_engine.observables.custom import observable
from hydrotui_engine.observables.custom_event import EventData, Hadrons
from hydrotui_engine.observables.ensemble import Ensemble, compare, compare_curves
from hydrotui_engine.observables.estimates import Comparison, Curve, CurveComparison, Description, Estimate, Summary
from hydrotui_engine.observables.measured import check_analysis
from hydrotui_engine.observables.settings import Analysis

__all__ = [
    "Analysis",
    "Comparison",
    "Curve",
    "CurveComparison",
    "Description",
    "Ensemble",
    "Estimate",
    "EventData",
    "Hadrons",
    "Summary",
    "check_analysis",
    "compare",
    "compare_curves",
    "observable",
]
