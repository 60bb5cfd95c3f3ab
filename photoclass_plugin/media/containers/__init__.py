"""The structure of media files, read by seeking and without any decoder or heavy import."""
