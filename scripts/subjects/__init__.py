"""Trains and measures the shipped subjects model. rebuild_subjects.py runs it."""
