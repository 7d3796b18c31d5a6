"""A rasterio block loop around scikit-learn's tree, as a process of its own.

Arguments: training pixels (.npz), leaves, image, map, and the map's creation options as JSON.
Prints the seconds of the loop alone.
"""

import json
import sys
import time

import numpy as np
import rasterio
from sklearn.tree import DecisionTreeClassifier

NODATA = 255


def classify(tree: DecisionTreeClassifier, image: str, output: str, options: dict) -> None:
    with rasterio.open(image) as source:
        profile = source.profile | options | {"count": 1, "dtype": "uint8", "nodata": NODATA}
        with rasterio.open(output, "w", **profile) as target:
            for _, window in target.block_windows(1):
                pixels = source.read(window=window).reshape(source.count, -1)
                valid = (pixels != source.nodata).all(axis=0)
                codes = np.full(len(valid), NODATA, np.uint8)
                if valid.any():
                    codes[valid] = tree.predict(pixels.compress(valid, axis=1).T)
                target.write(codes.reshape(1, window.height, window.width), window=window)


if __name__ == "__main__":
    pixels, leaves, image, output, options = sys.argv[1:]
    training = np.load(pixels)
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=int(leaves), random_state=0)
    tree.fit(training["x"], training["y"])
    start = time.perf_counter()
    classify(tree, image, output, json.loads(options))
    print(time.perf_counter() - start)
