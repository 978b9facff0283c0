"""The store: a manifest and HDF5 shards. docs/store.md describes the format."""
