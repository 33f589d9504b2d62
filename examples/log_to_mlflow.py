"""Compares two estimators on a CSV file, and logs each as a run in ./mlflow.db.

python examples/log_to_mlflow.py tumours.csv benign
"""

import sys

import mlflow
import pandas as pd

import scorefold

path, target = sys.argv[1:]
comparison = scorefold.compare_cv(["nb", "learned_wnb"], pd.read_csv(path), target, cv={"seed": 0})

mlflow.set_tracking_uri("sqlite:///mlflow.db")
for each in comparison.results:
    with mlflow.start_run(run_name=each.estimator.name):
        # The estimator is echoed with its defaults, so the run can be repeated from these.
        mlflow.log_params(each.estimator.model_dump(exclude_none=True))
        mlflow.log_metrics({name: mean for name, mean in each.mean.items() if mean is not None})
print("runs logged:", len(mlflow.search_runs()))
