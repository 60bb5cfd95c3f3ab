"""XMP packets as XML: editing a sound one, and reading what is left of a flawed one."""
