from .plain_network import TorchNetwork as TorchNetwork
from .plain_network import as_torch as as_torch
from .run_folder import RunStopped as RunStopped
from .starting import train as train
from .targets import Lessons as Lessons
from .targets import lessons as lessons

__version__: str
