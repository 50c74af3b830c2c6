"""These states pass from one stage of the chain to the next, on the device and on the host."""
