"""The default method of each job."""
