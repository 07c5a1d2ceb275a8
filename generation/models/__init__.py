from generation.models.jobs import Bundle, Job, LogLine, Worker
from generation.models.trained import Detector, Prediction, TrainedModel

__all__ = ["Bundle", "Detector", "Job", "LogLine", "Prediction", "TrainedModel", "Worker"]
