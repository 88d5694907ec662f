"""A workspace as a Hugging Face dataset."""
