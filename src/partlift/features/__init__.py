"""Features of pictures: frozen networks and HOG, behind one protocol."""
