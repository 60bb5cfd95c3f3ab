"""Facets and the models that decide them: training, thresholds, model files."""
