"""The segmenter as a library."""
