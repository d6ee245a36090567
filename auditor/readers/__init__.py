"""Real traces read into flat records. The format is chosen by content, for each document or line."""
