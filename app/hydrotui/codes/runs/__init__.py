"""This package runs scans over an outside code's keys, and pipes between it and our engine, as detached runs."""
