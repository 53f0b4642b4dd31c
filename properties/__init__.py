"""The claims, a package for each paper. Their ids are public; the modules that hold them are not."""
