"""From frames to events: blobs are followed as tracks, judged by zone, and timed into events."""
