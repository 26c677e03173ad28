"""The trained model, and the last step that turns landmarks into a detection."""
