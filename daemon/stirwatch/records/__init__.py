"""The records: one JSON object a line, the same in the log, on the socket and from `scan`."""
