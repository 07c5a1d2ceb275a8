from annotation.models.causes import Caught, Comment, Decision, Guideline, Round
from annotation.models.corpus import Attribute, Dataset, Item, Response, Sample, System, Upload
from annotation.models.crowd import Bonus, BonusBatch, ConsentForm, Exercise, Submission
from annotation.models.projects import Invitation, Membership, Project
from annotation.models.records import Event, Knock, Look
from annotation.models.studies import Assignment, Judgment, Rater, Study, Unit

__all__ = [
    "Assignment",
    "Attribute",
    "Bonus",
    "BonusBatch",
    "Caught",
    "Comment",
    "ConsentForm",
    "Dataset",
    "Decision",
    "Event",
    "Exercise",
    "Guideline",
    "Invitation",
    "Item",
    "Judgment",
    "Knock",
    "Look",
    "Membership",
    "Project",
    "Rater",
    "Response",
    "Round",
    "Sample",
    "Study",
    "Submission",
    "System",
    "Unit",
    "Upload",
]
