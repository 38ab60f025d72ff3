"""How a style looks, in the report and in RViz."""

# From Okabe and Ito's colour-blind safe palette. The symbol repeats what the colour says.
STYLE_COLOURS = {
    "aggressive": "#D55E00",
    "ordinary": "#F0E442",
    "conservative": "#56B4E9",
    "unknown": "#B8BEC6",
}
STYLE_SYMBOLS = {"aggressive": "▲", "ordinary": "●", "conservative": "■", "unknown": "?"}
