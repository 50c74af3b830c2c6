"""This package is the terminal interface, a chat pane beside a run panel. No other imports Textual."""
