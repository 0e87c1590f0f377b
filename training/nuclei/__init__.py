"""Training of the learned birth map. training/README.md gives the commands."""
