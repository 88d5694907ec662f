"""Leaderboards, figures and exports, derived from saved tables."""
