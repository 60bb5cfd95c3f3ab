"""Tags in darktable's own database, through a Lua script."""
