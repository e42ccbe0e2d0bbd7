"""Training on several machines over MPI: each rank learns from its share, and they merge often."""

from importlib.util import find_spec

from w2vcli.errors import W2VError

if find_spec("mpi4py") is None:
    raise W2VError('--distributed needs mpi4py; in a clone of w2v, run: pip install ".[mpi]"')
