"""Agents, which are graphs of model steps with tools, and the HTTP services of a team."""
