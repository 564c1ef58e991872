"""Clips: frames or H.264 packets in, MP4 bytes out. Nothing here waits for a disk."""
