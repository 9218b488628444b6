"""What every test folder shares: a daemon to start, and a client to talk to it."""

from .client import Client, Reply, multipart, npy_bytes
from .daemon import BUILD, PATIENCE, ROOT, Daemon

__all__ = ["BUILD", "PATIENCE", "ROOT", "Client", "Daemon", "Reply", "multipart", "npy_bytes"]
