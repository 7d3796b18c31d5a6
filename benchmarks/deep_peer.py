"""LightGBM on every core, in a process of its own. These settings draw no random numbers."""

import json
import sys
import time

import numpy as np

SETTINGS = {
    "objective": "multiclass",
    "num_class": 7,
    "num_leaves": 511,
    "learning_rate": 0.15,
    "lambda_l2": 1,
    "min_data_in_leaf": 10,
    "verbose": -1,
}


def main(path: str) -> None:
    import lightgbm
    from sklearn.metrics import accuracy_score, f1_score, recall_score

    rows = dict(np.load(path))
    start = time.perf_counter()
    model = lightgbm.train(SETTINGS, lightgbm.Dataset(rows["x"], rows["y"]), 200)
    seconds = time.perf_counter() - start
    y, predicted = rows["y_test"], model.predict(rows["x_test"]).argmax(1)
    figures = {
        "seconds": seconds,
        "accuracy": accuracy_score(y, predicted),
        "macro_f1": f1_score(y, predicted, average="macro"),
        "worst_recall": recall_score(y, predicted, average=None).min(),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1])
