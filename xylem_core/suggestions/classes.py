"""What the ring network tells apart."""

# A boundary has two sides, so the network also says which way the pith lies.
SIDES = ("background", "ring end", "ring start")
REASONS = ("tear", "fold", "bubble", "blot", "out of focus")
SIDE_PX = 4  # the width of each side
RING_CONTEXT = ("wood", *REASONS)
