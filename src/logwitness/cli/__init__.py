"""The command line. Commands import their machinery late, so that `--help` is quick."""
