"""The step that finds photos: the search language, ranking and thumbnails."""
