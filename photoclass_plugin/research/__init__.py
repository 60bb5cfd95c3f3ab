"""Making and measuring models, and the papers' experiments. Tagging imports none of it."""
