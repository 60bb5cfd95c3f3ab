"""The step that finds files, reads them, and says which photo each one is."""
