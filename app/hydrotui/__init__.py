"""The assistant: front ends, agent and session record.

Its interface is its commands. Its modules are private, but for the few names that docs/guide/python.md lists.
"""
