"""The two layers that annotate a finished tree: function tags and dependencies."""
