"""What an image is; batches of images; tiling."""
