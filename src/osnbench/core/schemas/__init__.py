"""The format of every table that osnbench stores."""
