"""What every other folder stands on: the record, input files, units, random streams and errors."""
