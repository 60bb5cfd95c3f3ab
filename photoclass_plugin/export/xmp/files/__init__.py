"""Sidecars on disk: finding, writing and moving them."""
