"""The page of `sasi label`. It only parses, calls a session of the API, and shows."""
