"""Classifying the rows of a table."""

from wilt_exp.deploy.predict.files import predict_files
from wilt_exp.deploy.predict.frames import predict_frame

__all__ = ["predict_files", "predict_frame"]
