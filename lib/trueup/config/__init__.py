"""The configuration file."""

from trueup.config.loading import absolute_location, load_config, located, validated
from trueup.config.settings import Config, Duration, Frequency, Position
from trueup.config.sources import DateOrder, Events, Items, Logs, Outcomes, Scores, Source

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
    "Scores",
    "Source",
    "absolute_location",
    "load_config",
    "located",
    "validated",
]
