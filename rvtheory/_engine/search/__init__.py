"""Hunting for the instance that breaks a claim. It only proposes: a full check gives every verdict."""
