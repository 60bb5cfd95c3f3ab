"""The step that asks the owner, and stores the answers."""
