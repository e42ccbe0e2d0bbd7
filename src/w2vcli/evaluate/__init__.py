"""Scoring vectors on analogies, rated pairs, labelled texts, tagged tokens and sessions."""
