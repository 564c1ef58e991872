"""Adapters that push records to other systems."""
