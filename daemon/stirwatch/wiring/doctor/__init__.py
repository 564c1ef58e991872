"""The checks behind `stirwatch doctor`."""
