"""Fitting a platform profile to videos that really went through the platform."""
