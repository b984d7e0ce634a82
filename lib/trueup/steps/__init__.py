"""The jobs: each reads, transforms and publishes."""
