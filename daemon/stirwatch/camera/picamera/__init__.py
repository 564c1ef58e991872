"""The Pi camera, through picamera2."""
