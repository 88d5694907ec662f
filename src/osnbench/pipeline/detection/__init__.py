"""Detection on a user's own video, for `osnbench detect` and `osnbench serve`."""
