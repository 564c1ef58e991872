"""Where records and pictures leave the process."""
