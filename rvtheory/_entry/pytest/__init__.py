"""Claims as pytest tests."""
