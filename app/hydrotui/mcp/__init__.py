"""This package offers the study and skill tools to other agents, over the Model Context Protocol."""
