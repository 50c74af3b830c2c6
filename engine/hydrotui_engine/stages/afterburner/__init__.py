"""The afterburner follows the hadrons from the freeze-out surface until they are stable."""
