"""Watches a game: what happened, which rules it ran, and who may be told. `report` puts it in words."""
