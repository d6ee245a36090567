"""The closed form: every pattern of evidence, with its probability, judged by the same rules and metrics as a run."""
