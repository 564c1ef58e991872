"""Readiness, status, watchdog and journal, through systemd-python."""
