"""The local web page on which a person checks and corrects a run."""
