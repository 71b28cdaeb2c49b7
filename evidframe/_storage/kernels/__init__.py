"""The algorithms on tables, among which the storages choose."""
