"""Training on several machines over MPI: each rank learns from its share, and they merge often."""

from w2vcli.errors import require_extra

require_extra("mpi", "mpi4py", "--distributed")
