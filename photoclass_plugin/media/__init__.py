"""Files in, small upright sRGB pictures out."""
