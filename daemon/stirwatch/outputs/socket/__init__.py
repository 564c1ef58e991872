"""The Unix socket: records and masks out, requests in."""
