"""Stirwatch: a motion-detecting daemon for an unattended camera."""
