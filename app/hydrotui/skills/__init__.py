"""A skill is a folder with a SKILL.md, in the Agent Skills format."""
