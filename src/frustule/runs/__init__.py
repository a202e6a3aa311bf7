"""Batch jobs, and the folder that keeps their results and a person's decisions."""
