"""The v2e pixel model."""
