"""Shows a run."""
