"""The offline audit: records, then evidence, findings and verdicts. It never sees the truth."""
