"""Workspaces, their parameters and the DVC stages."""
