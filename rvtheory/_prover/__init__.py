"""Finds proofs and counterexamples."""
