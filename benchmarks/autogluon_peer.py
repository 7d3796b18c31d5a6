"""TRAINING.csv TEST.csv TARGET SCORES.csv: fits bagged AutoGluon and prints the seconds it took.

It runs in an environment of its own, without wilt-exp.
"""

import sys
import tempfile
import time

# AutoGluon imports these while it fits. As for wilt-exp, imports are not counted.
import catboost  # noqa: F401
import lightgbm  # noqa: F401
import pandas as pd
import torch  # noqa: F401
import xgboost  # noqa: F401
from autogluon.tabular import TabularPredictor
from autogluon.tabular.configs.hyperparameter_configs import get_hyperparameter_config

training, test, target, output = sys.argv[1:]
models = get_hyperparameter_config("default")
del models["FASTAI"]
with tempfile.TemporaryDirectory() as folder:
    table, start = pd.read_csv(training), time.perf_counter()
    predictor = TabularPredictor(target, path=folder, verbosity=0).fit(
        table,
        hyperparameters=models,
        num_bag_folds=5,
        num_cpus=1,
        num_gpus=0,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    print(time.perf_counter() - start)
    predictor.predict_proba(pd.read_csv(test).drop(columns=target)).to_csv(output, index=False)
