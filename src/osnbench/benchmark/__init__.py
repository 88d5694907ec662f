"""Prediction, scoring, statistics and the audit."""
