"""Where the manual of version 0.1 had `export`."""

from w2vcli.export import export

__all__ = ["export"]
