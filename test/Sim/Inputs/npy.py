"""`npy.py FILE EXPRESSION` saves an int8 array; `npy.py FILE` prints one."""

import ast
import sys

import numpy as np

if len(sys.argv) > 2:
    np.save(sys.argv[1], np.array(ast.literal_eval(sys.argv[2]), np.int8))
else:
    array = np.load(sys.argv[1])
    print(array.dtype, array.tolist())
