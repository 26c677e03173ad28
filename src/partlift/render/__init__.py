"""Pictures and meshes: annotated photos, new views of an object, and rendered scenes with known truth."""
