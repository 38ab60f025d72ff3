"""Small Lanelet2 maps of a bent road, and tables of vehicles on it."""

import math
from itertools import count, pairwise

import numpy as np
import polars as pl
from io_scenes import bend

WIDTH = 3.5
RADIUS = 800.0


class Sketch:
    """Lanelets by s and d. A line's d is a number, or a pair for its start and its end."""

    def __init__(self, radius=RADIUS, origin=(81234.5, 4321.0)):
        self.radius, self.origin = radius, origin
        self.nodes, self.ways, self.lanelets, self.rules, self.ids = {}, {}, [], [], count(1)

    def place(self, s, d):
        return bend(s, d, self.radius, origin=self.origin)

    def section(self, begin, end, lines, marks=None, **tags):
        """Lanes side by side, from the left. `marks` are those between them, as seen along s."""
        marks = ["solid", *(marks or ["dashed"] * (len(lines) - 2)), "solid"]
        ways = [self._way(begin, end, *line) for line in zip(lines, marks, strict=True)]
        self.lanelets += [(*pair, {"subtype": "highway", **tags}) for pair in pairwise(ways)]
        return self

    def _way(self, begin, end, d, mark):
        points = int(abs(end - begin) / 10) + 2
        x, y, _ = self.place(np.linspace(begin, end, points), np.linspace(*np.resize(d, 2), points))
        places = zip(x.round(4).tolist(), y.round(4).tolist(), strict=True)
        way = next(self.ids)
        self.ways[way] = [self.nodes.setdefault(p, next(self.ids)) for p in places], mark
        return way

    def save(self, path, degrees=None, sign="", flipped=False):
        """With `degrees`, which turns x and y into latitude and longitude, there is no local_x."""
        lines = ['<?xml version="1.0"?>', '<osm version="0.6">']
        for (x, y), node in self.nodes.items():
            lat, lon = degrees(x, y) if degrees else ("", "")
            local = "" if degrees else _tags(local_x=x, local_y=y)
            lines.append(f'<node id="{node}" lat="{lat}" lon="{lon}">{local}</node>')
        for way, (nodes, mark) in self.ways.items():
            if flipped and way % 2:
                nodes, mark = nodes[::-1], "_".join(mark.split("_")[::-1])
            refs = "".join(f'<nd ref="{node}"/>' for node in nodes)
            lines.append(f'<way id="{way}">{refs}{_tags(type="line_thin", subtype=mark)}</way>')
        rule = ""
        if sign:
            tags = _tags(type="regulatory_element", subtype="speed_limit", sign_type=sign)
            lines.append(f'<relation id="999999">{tags}</relation>')
            rule = '<member type="relation" ref="999999" role="regulatory_element"/>'
        for left, right, tags in self.lanelets:
            lines.append(
                f'<relation id="{next(self.ids)}"><member type="way" ref="{left}" role="left"/>'
                f'<member type="way" ref="{right}" role="right"/>{rule}'
                f"{_tags(type='lanelet', **tags)}</relation>"
            )
        path.write_text("\n".join([*lines, "</osm>"]))
        return path

    def table(self, vehicles, seconds=6.0):
        """`vehicles` holds (id, s, d, speed); a speed below 0 is against s."""
        time, parts = np.arange(0, seconds, 0.1), []
        for number, s, d, speed in vehicles:
            x, y, heading = self.place(s + speed * time, d(time) if callable(d) else d)
            motion = {"x": x, "y": y, "vx": speed * np.cos(heading), "vy": speed * np.sin(heading)}
            parts.append(pl.DataFrame({"time": time, "id": number, **motion}))
        return pl.concat(parts).with_columns(length=4.5, width=1.8)


def lines(lanes, first=0):
    return [-WIDTH * k for k in range(first, first + lanes + 1)]


def centre(lane):
    return WIDTH * (0.5 - lane)


def utm_to_degrees(east, north, meridian):
    """Snyder's series for the northern hemisphere, which shares nothing with the map library."""
    a, e2, k0 = 6378137.0, 0.00669437999014, 0.9996
    mu = north / k0 / (a * (1 - e2 / 4 - 3 * e2**2 / 64 - 5 * e2**3 / 256))
    e1, ep2 = (1 - math.sqrt(1 - e2)) / (1 + math.sqrt(1 - e2)), e2 / (1 - e2)
    terms = 3 * e1 / 2 - 27 * e1**3 / 32, 21 * e1**2 / 16 - 55 * e1**4 / 32, 151 * e1**3 / 96
    foot = mu + sum(term * math.sin(2 * k * mu) for k, term in enumerate(terms, 1))
    c, t, w = ep2 * math.cos(foot) ** 2, math.tan(foot) ** 2, 1 - e2 * math.sin(foot) ** 2
    d = (east - 500_000) * math.sqrt(w) / (a * k0)
    fourth = (5 + 3 * t + 10 * c - 4 * c**2 - 9 * ep2) * d**4 / 24
    latitude = foot - math.tan(foot) * w / (1 - e2) * (d**2 / 2 - fourth)
    fifth = (5 - 2 * c + 28 * t - 3 * c**2 + 8 * ep2 + 24 * t**2) * d**5 / 120
    longitude = (d - (1 + 2 * t + c) * d**3 / 6 + fifth) / math.cos(foot)
    return math.degrees(latitude), meridian + math.degrees(longitude)


def _tags(**tags):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
