"""Mending drawn lines in one step, with one tolerance, so that zones can then be built strictly.

Curls are cut out, a second tracing is merged into the first, strokes of one boundary are joined, and each end
is trimmed or carried on until it lies on the edge or on a neighbour.
"""
