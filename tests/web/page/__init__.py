"""The page in headless Chromium, against three real daemons."""
