"""This package launches and watches a session's runs, and reads their results for the tools."""
