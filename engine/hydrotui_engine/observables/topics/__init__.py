"""The built-in observables, with one module for each physics topic. `registry` finds the modules by itself.

A module has `OBSERVABLES`, a sequence of `Observable`. It may have `SUMS`, which names functions of an `EventBatch`:
each gives one number for every event, or for every event and bin of a curve, with NaN for an event that has none. An
observable's `needs` may name the sums of any topic. `ORDER` places the topic in tables; without it, it comes last.
"""
