"""Speed beside peers. ``python -m benchmarks.speed [TOPIC...]`` runs them."""
