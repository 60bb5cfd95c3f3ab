"""XMP inside the photo's own file."""
