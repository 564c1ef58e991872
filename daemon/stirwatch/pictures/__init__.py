"""Pictures on their way out of the process. `export.Exporter` is the one door."""
