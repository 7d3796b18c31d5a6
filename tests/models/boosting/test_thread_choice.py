import importlib

import numpy as np
from threadpoolctl import ThreadpoolController

from wilt_exp.models.boosting.threads import ThreadChooser


def test_threads_are_dropped_beside_a_busy_process_and_come_back_after_it():
    importlib.import_module("lightgbm")
    openmp = ThreadpoolController().select(user_api="openmp").lib_controllers[0].dynlib
    levels, durations = openmp.omp_get_max_active_levels(), []
    chooser = ThreadChooser(clock=lambda: sum(durations))
    for seconds_with_threads in np.repeat([0.5, 10, 0.5], 400):
        with chooser.round():
            durations.append(seconds_with_threads if openmp.omp_get_max_active_levels() else 1)
        assert openmp.omp_get_max_active_levels() == levels
    idle, busy, idle_again = np.reshape(durations, (3, -1)).mean(axis=1)
    assert idle < 0.55
    assert busy < 1.15
    assert idle_again < 0.7
