"""Notices from the pictures alone that a camera is frozen, covered or turned away."""
