import os
from importlib.util import find_spec

os.environ.setdefault("DGLBACKEND", "pytorch")
collect_ignore_glob = [] if find_spec("torch_geometric") else ["test_*.py"]
