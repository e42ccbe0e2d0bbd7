"""Pictures of vectors and of training. Drawing needs the extra `plot`."""

from importlib.util import find_spec

from w2vcli.errors import W2VError

if find_spec("matplotlib") is None:
    raise W2VError('plots need matplotlib; in a clone of w2v, run: pip install ".[plot]"')
