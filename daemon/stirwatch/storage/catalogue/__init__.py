"""The SQLite index of the log and the files. All the SQL is in here."""
