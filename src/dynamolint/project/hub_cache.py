"""Where the Hugging Face Hub's client keeps what it has downloaded."""

import os
from pathlib import Path

_HOMES = {
    "HF_HUB_CACHE": "",
    "HUGGINGFACE_HUB_CACHE": "",
    "HF_HOME": "hub",
    "XDG_CACHE_HOME": "huggingface/hub",
}


def hub_cache() -> Path:
    """Return the folder, by the same variables as that client."""
    chosen = (Path(os.environ[name], below) for name, below in _HOMES.items() if name in os.environ)
    folder = os.path.expandvars(next(chosen, Path("~/.cache/huggingface/hub")))
    return Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111 (it must not need a home)
