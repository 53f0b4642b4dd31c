"""Claims about the interface: what is refused, and input that is rare but allowed."""
