"""Tags in Immich, through its API."""
