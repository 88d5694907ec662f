"""Errors, settings, table formats, the store and the executor that every package shares."""
