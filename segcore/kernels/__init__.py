"""The numba source of the segmenter. Only the compiler's child process imports this package."""
