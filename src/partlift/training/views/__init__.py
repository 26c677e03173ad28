"""What the methods without landmarks share: from folders of photos to objects and their angles."""
