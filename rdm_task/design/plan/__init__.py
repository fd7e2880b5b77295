"""Which trials a session has, in what order: orders, factors, parts and staircases."""
