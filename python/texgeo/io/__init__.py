"""Reading and writing images, labels, tables and models."""
