"""Copies labels to other programs, and reads their edits back. One folder a target."""
