from .arrays.runtime import __version__ as __version__
from .arrays.runtime import get_config as get_config
from .arrays.runtime import set_num_threads as set_num_threads
from .arrays.runtime import show_config as show_config
