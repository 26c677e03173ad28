"""What the methods without landmarks share: from folders of photos to located objects and a walk's angles."""
