"""The ways in for a detector that osnbench did not train."""
