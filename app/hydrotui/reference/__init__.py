"""This package holds a physicist's reference tools: constants, particles, isotopes, algebra, units, graphs."""
