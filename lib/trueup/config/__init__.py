"""The configuration file."""

from trueup.config.loading import load_config, located, validated
from trueup.config.settings import Config, Duration, Frequency, Position
from trueup.config.sources import DateOrder, Events, Items, Logs, Outcomes, Source

__all__ = [
    "Config",
    "DateOrder",
    "Duration",
    "Events",
    "Frequency",
    "Items",
    "Logs",
    "Outcomes",
    "Position",
    "Source",
    "load_config",
    "located",
    "validated",
]
