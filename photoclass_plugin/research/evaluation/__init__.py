"""Measuring a model, and rerunning the papers' experiments: figures, plots and the report."""
