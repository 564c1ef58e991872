"""Hooks: a command or a POST for chosen records."""
