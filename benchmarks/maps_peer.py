"""A rasterio block loop around scikit-learn's tree or forest, as a process of its own.

Arguments: training pixels (.npz), `tree` or `forest`, its leaves or trees, image, map, and the
map's creation options as JSON.
Prints the seconds of the loop alone.
"""

import json
import sys
import time

import numpy as np
import rasterio
from sklearn.base import ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

NODATA = 255


def classify(model: ClassifierMixin, image: str, output: str, options: dict) -> None:
    with rasterio.open(image) as source:
        profile = source.profile | options | {"count": 1, "dtype": "uint8", "nodata": NODATA}
        with rasterio.open(output, "w", **profile) as target:
            for _, window in target.block_windows(1):
                pixels = source.read(window=window).reshape(source.count, -1)
                valid = (pixels != source.nodata).all(axis=0)
                codes = np.full(len(valid), NODATA, np.uint8)
                if valid.any():
                    codes[valid] = model.predict(pixels.compress(valid, axis=1).T)
                target.write(codes.reshape(1, window.height, window.width), window=window)


if __name__ == "__main__":
    pixels, kind, size, image, output, options = sys.argv[1:]
    training = np.load(pixels)
    if kind == "tree":
        model = DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=int(size), random_state=0
        )
    else:
        from sklearn.ensemble import RandomForestClassifier

        model = RandomForestClassifier(int(size), n_jobs=-1, random_state=0)
    model.fit(training["x"], training["y"])
    start = time.perf_counter()
    classify(model, image, output, json.loads(options))
    print(time.perf_counter() - start)
