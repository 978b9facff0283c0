"""Event files: a module for each format."""
