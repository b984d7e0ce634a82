"""The configuration file."""

from trueup.config.loading import load_config
from trueup.config.settings import Config, Items, Logs, Source

__all__ = ["Config", "Items", "Logs", "Source", "load_config"]
