"""The server of `osnbench serve`: a page and a REST API over `pipeline.detection`."""
