"""Training of the learned birth map. docs/nuclei-model.md gives the commands."""
