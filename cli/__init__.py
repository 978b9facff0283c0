"""The `eventreid` command."""
