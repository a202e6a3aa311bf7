"""The local page on which a person checks and names valves."""
