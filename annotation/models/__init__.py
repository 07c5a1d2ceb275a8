from annotation.models.causes import Caught, Comment, Decision, Guideline, Round
from annotation.models.corpus import Attribute, Dataset, Item, Response, Sample, System, Upload
from annotation.models.projects import Invitation, Membership, Project
from annotation.models.studies import Assignment, Judgment, Rater, Study, Unit

__all__ = [
    "Assignment",
    "Attribute",
    "Caught",
    "Comment",
    "Dataset",
    "Decision",
    "Guideline",
    "Invitation",
    "Item",
    "Judgment",
    "Membership",
    "Project",
    "Rater",
    "Response",
    "Round",
    "Sample",
    "Study",
    "System",
    "Unit",
    "Upload",
]
