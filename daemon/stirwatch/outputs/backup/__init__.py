"""Copies footage to a folder or an rclone remote. docs/backup.md has the rules."""
