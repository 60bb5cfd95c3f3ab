"""Keywords in and out of XMP, in sidecars or inside the photos."""
