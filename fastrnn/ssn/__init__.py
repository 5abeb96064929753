"""Henderson's (2004) Simple Synchrony Network: a left-corner parser and reranker."""
