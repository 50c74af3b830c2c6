"""Particlization turns the fluid into hadrons by the Cooper-Frye formula, sampled or integrated."""
