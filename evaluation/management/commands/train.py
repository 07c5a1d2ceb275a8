from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management import options
from annotation.management.base import SiteCommand, progress_bar
from evaluation.causes.jobs import FOLDS, create_training_job
from evaluation.terminal import detector_text
from generation.management.foreground import run_to_end
from generation.models import Detector


class Command(SiteCommand):
    help = "Train a model, and print its quality on held-out data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--method", required=True, choices=["cause-detector"])
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, help="A table of causes with each sentence's text.")
        source.add_argument("--study", metavar="NAME", help="A cause study with a gold set.")
        parser.add_argument("--seed", type=int, default=1, help="Decides which posts are held out together.")
        options.add_map(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        if given["file"] is None:
            run_to_end(job := create_training_job(options.find_study(given["study"], given), given["seed"]))
            quality = job.result
        else:
            quality = self._train_on_file(given)
        self.report(given, quality, lambda: detector_text(quality))

    def _train_on_file(self, given: dict[str, Any]) -> dict[str, Any]:
        from evaluation.causes.examples import ALIASES, from_file
        from evaluation.causes.training import train_detector

        project, posts = (
            options.find_project(given),
            from_file(given["file"], options.mapping(given, ALIASES)),
        )
        with progress_bar("step") as report:
            classifier, quality = train_detector(posts, given["seed"], lambda done: report(done, FOLDS + 1))
        quality["source"] = f"the annotators' labels in {given['file'].name}"
        Detector.objects.create(project=project, classifier=classifier, quality=quality)
        return quality
