"""True masks of sampled frames: read from a mask video, or derived from the fake's source."""
