"""From the fluid to hadrons: the Cooper-Frye formula, sampled or integrated."""
