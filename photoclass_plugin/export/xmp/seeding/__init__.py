"""A sidecar hides its photo's own metadata, so it starts with a copy of that: its seed."""
