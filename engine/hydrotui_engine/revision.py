"""The revision of the numerics, which is stored with events so that those of two revisions never mix."""

# Raise it with every change that alters event k of the same settings and seed by more than rounding: in the
# initial state, the scheme, a built-in table, the freeze-out, the moments or the use of random numbers.
PHYSICS_REVISION = 1

# Raise it with every change that alters a value or an error that is computed from the same events.
ANALYSIS_REVISION = 2
