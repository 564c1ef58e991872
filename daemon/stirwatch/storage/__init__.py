"""Everything under `storage.dir`. docs/storage.md gives the invariants and the order of syncs."""
