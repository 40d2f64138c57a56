"""From drawn boundaries to dated rings and their statistics.

strokes → junctions → direction → order → dating → zones → widths, positions, weights → anatomy → measurement
"""
