"""Labels, photos and results, and the files that hold them."""
