"""A run as a page, or as a fragment for a notebook."""
