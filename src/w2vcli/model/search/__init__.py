"""Finding rows of a matrix: by similarity, by expression and by spelling."""
