"""Figures for Plotly, as the plain data that its script takes."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

Trace = dict[str, Any]
Figure = dict[str, Any]

COLOURS = ["#1f6fb2", "#d9730d", "#2e8b57", "#8a4fb5", "#b8860b", "#c0392b"]
GREY = "#8a919a"


def figure(traces: Iterable[Trace], x_title: str, y_title: str, x: Any = None, y: Any = None) -> Figure:
    """`x` and `y` are further settings of the axes."""
    axis = {"gridcolor": "#eceef1", "zeroline": False, "automargin": True}
    layout = {
        "xaxis": {**axis, "title": {"text": x_title}, **(x or {})},
        "yaxis": {**axis, "title": {"text": y_title}, "rangemode": "tozero", **(y or {})},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        "showlegend": True,
        "margin": {"t": 30, "r": 10, "b": 40, "l": 50},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "height": 300,
    }
    return {"data": list(traces), "layout": layout}


def line(
    name: str, x: Iterable[Any], y: Iterable[Any], colour: str, dash: str = "solid", texts: Iterable[str] = ()
) -> Trace:
    return {**_trace(name, x, y, colour, texts), "mode": "lines+markers", "line": {"dash": dash, "color": colour}}


def points(name: str, x: Iterable[Any], y: Iterable[Any], colour: str, texts: Iterable[str] = ()) -> Trace:
    return {**_trace(name, x, y, colour, texts), "mode": "markers"}


def bars(name: str, x: Iterable[Any], y: Iterable[Any], colour: str, texts: Iterable[str] = ()) -> Trace:
    return {**_trace(name, x, y, colour, texts), "type": "bar"}


def band(x: Sequence[Any], lower: Sequence[Any], upper: Sequence[Any], colour: str) -> Trace:
    look = {"mode": "none", "fill": "toself", "fillcolor": f"{colour}30", "showlegend": False, "hoverinfo": "skip"}
    return {"x": [*x, *x[::-1]], "y": [*upper, *lower[::-1]], **look}


def _trace(name: str, x: Iterable[Any], y: Iterable[Any], colour: str, texts: Iterable[str]) -> Trace:
    # Plotly reads some HTML in its labels.
    labels = {"name": escape(name, quote=False), "hovertext": [escape(text, quote=False) for text in texts]}
    return {"x": list(x), "y": list(y), "marker": {"color": colour, "size": 5}, **labels}
