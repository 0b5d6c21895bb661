"""Functions from arrays to arrays: thin wrappers of the C++ core."""
