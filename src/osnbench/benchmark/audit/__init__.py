"""Checks of datasets before any detector sees them: balance, leaks, face coverage, shortcuts."""
