"""Turning raw text into a corpus."""
