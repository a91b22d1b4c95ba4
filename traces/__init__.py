"""Traces: OTLP intake, and spans gathered into runs and conversations."""
