"""These are the physical constants. The engine works in GeV and fm throughout."""

HBARC = 0.1973269804  # GeV fm, CODATA 2018
NUCLEON_MASS = 0.9389  # GeV, the mean of proton and neutron
