# RUN: python3 %s | FileCheck %s --implicit-check-not='exit {{[^1]}}'

import numpy as np
from applications import classifier, detector, suppression
from models import edited, show, verified

random = np.random.default_rng(0)

# Many candidates, a few, and none. Scores of a byte often tie.
ENCODINGS = random.integers(0, 256, (3, 1, 24, 4))
SCORES = random.integers(0, 256, (3, 1, 24, 4)) * np.reshape([1, 0.52, 0.4], (3, 1, 1, 1))
for changes in (
    {},
    {"max_detections": 30, "nms_iou_threshold": 0.1},
    {"max_classes_per_detection": 2},
    {"max_classes_per_detection": 4, "num_classes": 3},
    {"num_classes": 4},
    {"use_regular_nms": True},
    {"use_regular_nms": True, "max_detections": 9},
    {"use_regular_nms": True, "detections_per_class": 100},
):
    counts = verified(detector(**changes), ENCODINGS / 64 - 2, SCORES / 256)[3].ravel()
    assert counts[0] >= counts[1] > counts[2] == 0, counts
verified(detector(np.uint8), ENCODINGS, SCORES)
verified(detector(np.uint8, use_regular_nms=True), ENCODINGS, SCORES, march="rv64imafdc_p0p20")

# The second box shares half with the first, and the third is the first with its corners swapped.
# The fourth is empty, the fifth ties with the first, and the last has too low a score.
BOXES = [[0, 0, 2, 2], [0, 0, 1, 2], [2, 2, 0, 0], [1, 1, 1, 1], [5, 5, 6, 6], [8, 8, 9, 9]]
SCORES = [0.75, 0.5, 0.625, 0.375, 0.75, 0.25]
# CHECK: [0, 4, 3, 0] [3]
print(*(each.ravel().tolist() for each in verified(suppression(), BOXES, SCORES)))
# CHECK: [0, 4] [0.75, 0.75] [2]
print(*(each.ravel().tolist() for each in verified(suppression(6, 2, sigma=0), BOXES, SCORES)))
verified(suppression(60, 50), random.uniform(0, 1, (4, 60, 4)), random.uniform(0, 1, (4, 60)))

# CHECK-COUNT-2: [True, False, True] [10, -4, 8]
for shape in ((5,), (1, 5)):
    print(*(each.ravel().tolist() for each in verified(classifier(*shape), [-4, 0, 8, 0, 10])))

# CHECK: (BasicClassifier): 't0' must have shape [1, 10], but has [2, 5]
show("two rows", classifier(2, 5))
# CHECK: soft suppression is not supported; export the model with soft_nms_sigma=0
show("soft", suppression(sigma=0.5))
# CHECK: 't0' must have shape [6, 4], but has [6, 3]
show("three sides", edited(suppression(), "tensors.0.shape", [6, 3]))
# CHECK: (TFLite_Detection_PostProcess): its option 'num_classes' must be from 3 to 4, but is 2
show("few classes", detector(num_classes=2))
# CHECK: its option 'nms_iou_threshold' must be above 0 and at most 1, but is 2
show("large overlap", detector(nms_iou_threshold=2.0))
# CHECK: its option 'h_scale' cannot be 0
show("no scale", detector(h_scale=0.0))
# CHECK: 't0' must have shape [1, 24, 4], but has [2, 24, 4]
show("two images", edited(detector(), "tensors.0.shape", [2, 24, 4]))
