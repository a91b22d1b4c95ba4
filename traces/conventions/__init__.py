"""What a span's attributes mean, by OpenTelemetry GenAI, OpenInference or OpenLLMetry."""
