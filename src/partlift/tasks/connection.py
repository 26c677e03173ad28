"""Joining a Ray cluster, or starting one that other machines can neither reach nor hear from."""

import importlib
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from partlift.errors import InputError
from partlift.extras import require

logger = logging.getLogger(__name__)

_CONFINABLE = "2.61"  # The release whose source `confined` was checked against; pyproject.toml asks for it.
_ANSWER_SECONDS = 10
_LOCAL_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Whatever the system, this makes loopback the node's address.
    "RAY_USAGE_STATS_ENABLED": "0",
}
_OBJECT_STORE_BYTES = 200_000_000  # It holds the model and a few results. By default it is 30% of memory.


@contextmanager
def connected(address: str, cores: int) -> Iterator[Any]:
    """The `ray` module, connected within the block. One that is connected already stays so."""
    ray = require("ray", extra="cluster")
    if ray.is_initialized():
        yield ray
        return
    with ExitStack() as stack:
        settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            stack.enter_context(confined(ray.__version__))
            settings |= {"num_cpus": cores, "include_dashboard": False}
            # If it found a TPU, it would ask Google's metadata address about it.
            settings |= {"object_store_memory": _OBJECT_STORE_BYTES, "resources": {"TPU": 0}}
        # Ray prints its notices to stdout, where the results may be going.
        stack.enter_context(mock.patch("ray._private.worker.print_to_stdstream", _remark))
        stack.callback(ray.shutdown)
        try:
            if "://" not in address and (place := urlsplit(f"//{address}")).port:
                # Ray itself waits for minutes where nothing answers.
                socket.create_connection((place.hostname, place.port), _ANSWER_SECONDS).close()
            ray.init(address, **settings)
        except Exception as error:  # A wrong address shows as any of several types.
            remedy = "Give `local`, or the HOST:PORT that `ray start --head` printed."
            if address == "local":
                remedy = "Leave the option out to run without Ray."
            raise InputError(f"--cluster {address}: {str(error).strip().rstrip('.')}. {remedy}") from error
        yield ray


def _remark(notice: dict[str, Any], ignore_prefix: bool) -> None:
    for text in notice["lines"]:
        logger.warning("Ray: %s.", text.strip().partition(". ")[0].rstrip("."))


@contextmanager
def confined(version: str) -> Iterator[None]:
    """Ray's processes that start within the block listen on loopback alone, and call nobody.

    Ray has no option for either. Given loopback as its address, it swaps in the machine's own. And with the
    dashboard and the statistics off it still starts their server, which asks the cloud metadata addresses
    where it is running. Another release could keep the private names patched here and do either elsewhere.
    """
    if not version.startswith(f"{_CONFINABLE}."):
        raise InputError(
            f"--cluster local can keep only Ray {_CONFINABLE} off the network, and this is {version}. "
            f'Run pip install "ray=={_CONFINABLE}.*", or give the HOST:PORT of a cluster of your own.'
        )
    constants, node = (importlib.import_module(f"ray._private.{name}") for name in ("ray_constants", "node"))
    with (
        mock.patch.dict(os.environ, _LOCAL_ENVIRONMENT),
        mock.patch.object(constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(node.Node, "start_api_server"),
    ):
        yield
