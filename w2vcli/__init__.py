"""Turn a corpus into word vectors."""
