"""Typed settings, one file a section. `root.Settings` joins them and `loader` reads them."""
