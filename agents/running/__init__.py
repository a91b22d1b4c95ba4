"""Running agents, and asking services for the answer to a row."""

from agents.running.outcome import Outcome
from agents.running.runner import Runner

__all__ = ["Outcome", "Runner"]
