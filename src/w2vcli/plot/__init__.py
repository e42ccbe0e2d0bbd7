"""Pictures of vectors and of training. Drawing needs the extra `plot`."""

from w2vcli.errors import require_extra

require_extra("plot", "matplotlib", "a plot")
