"""The one model type, its objectives, numbers and validation."""
