"""Learning curves and their plots, on images in memory."""
