"""What the tests share: plain twins of compiled code, strategies, paths and the command line."""
