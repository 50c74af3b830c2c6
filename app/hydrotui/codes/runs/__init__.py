"""Production with an outside code: scans over its keys, and pipes between it and our engine, as detached runs."""
