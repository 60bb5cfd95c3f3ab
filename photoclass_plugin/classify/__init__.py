"""The step that turns vectors into predictions."""
