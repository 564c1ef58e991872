"""Gives tracks their kinds, by asking a small model about crops around them."""
