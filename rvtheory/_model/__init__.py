"""What is stated and what is found, as plain data."""
