# An image that grows much is blended one axis at a time, and uint8 two rows to a word.
# RUN: python3 %s

import itertools

import numpy as np
from models import Model, verified

random = np.random.default_rng(0)
GRIDS = {
    "align_corners": [(33, 49), (17, 7), (33, 4), (65, 25), (33, 97)],
    "half_pixel_centers": [(24, 32), (24, 4), (48, 16), (24, 2), (48, 32)],
    None: [(48, 64), (24, 8), (96, 1), (25, 7)],
}
for dtype, (grid, sizes) in itertools.product((np.uint8, np.int8), GRIDS.items()):
    m = Model()
    x = m.quantized(1, 3, 4, 3, dtype=dtype)
    results = [
        m.op(
            "RESIZE_BILINEAR",
            [x, m.values(size)],
            m.quantized(1, *size, 3, dtype=dtype),
            "ResizeBilinear",
            **({grid: True} if grid else {}),
        )
        for size in sizes
    ]
    limits = np.iinfo(dtype)
    images = random.integers(limits.min, limits.max, (3, *x.shape), endpoint=True)
    images[1] = limits.max
    images[2] = random.choice([limits.min, limits.max], x.shape)
    verified(m.finish([x], results), images)
