"""Questions that users put to a model."""
