"""Seeded generators of the example and benchmark models."""
