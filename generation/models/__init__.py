from generation.models.jobs import Answer, Bundle, Job, LogLine, Worker
from generation.models.labels import FigureTag, ImportedCauses
from generation.models.trained import Detector, Prediction, TrainedModel

__all__ = [
    "Answer",
    "Bundle",
    "Detector",
    "FigureTag",
    "ImportedCauses",
    "Job",
    "LogLine",
    "Prediction",
    "TrainedModel",
    "Worker",
]
