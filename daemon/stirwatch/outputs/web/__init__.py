"""The web page, its JSON API and the metrics."""
