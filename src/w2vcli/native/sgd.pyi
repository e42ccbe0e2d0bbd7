from collections.abc import Mapping

from w2vcli.methods.examples import Chunk
from w2vcli.methods.merge_rule import Curvature
from w2vcli.methods.network import Network
from w2vcli.methods.workers import HotRows

BLOCK_SIZE: int
NOISE_USES: int

class Worker:
    def __init__(self, network: Network, most_noise: int, hot: Mapping[str, HotRows]) -> None: ...
    def learn(self, chunk: Chunk) -> tuple[float, float]: ...
    def set_curvatures(self, curvatures: Mapping[str, Curvature]) -> None: ...
    def merge(self) -> None: ...
