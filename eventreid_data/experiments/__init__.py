"""The papers' tables as experiments: `tables.toml` holds them, and `reproduce` runs them."""
