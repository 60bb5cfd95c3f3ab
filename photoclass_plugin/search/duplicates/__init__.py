"""Groups of identical files, of copies and of bursts, each with the best first."""
