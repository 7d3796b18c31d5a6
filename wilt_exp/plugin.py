"""All that a family, source, study or analysis from outside the package needs."""

from wilt_exp.analyses.analysis import Analysis, Subject
from wilt_exp.base.elements import Chart, Table, Text
from wilt_exp.base.errors import UserError
from wilt_exp.contract import check_family
from wilt_exp.data.dataset import Dataset, Input, Source
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.family import Capabilities, Family, Fit, Job, Monitor
from wilt_exp.models.network import Network
from wilt_exp.record.findings import Part
from wilt_exp.record.results import Result

__all__ = [
    "Analysis",
    "Capabilities",
    "Chart",
    "Classifier",
    "Conclusion",
    "Dataset",
    "Family",
    "Fit",
    "Input",
    "Job",
    "Monitor",
    "Network",
    "Part",
    "Plan",
    "Result",
    "Results",
    "Source",
    "Study",
    "Subject",
    "Table",
    "Text",
    "UserError",
    "check_family",
]
