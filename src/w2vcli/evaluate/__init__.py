"""Scoring vectors on analogies, word pairs, pairs in context and tagged tokens."""
