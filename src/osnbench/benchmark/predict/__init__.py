"""Running detectors over test videos, and the tables of what they answered."""
