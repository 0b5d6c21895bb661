"""Jobs from files to files."""
