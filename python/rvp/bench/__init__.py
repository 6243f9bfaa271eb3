"""Runs a matrix of models, targets and flag sets, and holds it against a baseline."""
