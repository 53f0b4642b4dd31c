"""What the claims are checked on: laws, losses and samples whose constants are known."""
