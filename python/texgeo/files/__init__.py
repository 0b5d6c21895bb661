"""Images, tables, rasters and models on disk, and the jobs that run over them."""
