from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.errors import InputError
from annotation.management import options
from annotation.management.base import SiteCommand
from evaluation.causes.jobs import create_file_training_job, create_training_job
from evaluation.causes.terminal import detector_text
from evaluation.classifiers.base import OWN
from evaluation.classifiers.quality import quality_text
from evaluation.training import TRAINERS
from generation.lora.examples import export_text, preview_text
from generation.management.foreground import add_queue, queue_of, run_to_end
from generation.presets import configure
from generation.training.recipe import Material

DETECTOR = "cause-detector"


class Command(SiteCommand):
    help = "Train a model, and print its quality on held-out data. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--method", required=True, choices=[*TRAINERS, DETECTOR])
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="The labelled data.")
        parser.add_argument("--dataset", metavar="NAME", help="For the T5 models and the LoRA adapters.")
        parser.add_argument("--study", metavar="NAME", help=f"For {DETECTOR}: a study with a gold set.")
        options.add_model_settings(parser)
        parser.add_argument("--checkpoint", help="A finished classifier to take in. FILE then measures it.")
        parser.add_argument(
            "--seed", type=int, default=1, help="Decides the training, and a classifier's split."
        )
        parser.add_argument("--preview", action="store_true", help="Only show a LoRA method's training text.")
        parser.add_argument(
            "--output", type=Path, metavar="FILE", help="With --preview: for all of that text."
        )
        add_queue(parser)
        options.add_map(parser)
        options.add_project(parser)
        options.add_format(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        if (given["output"] and not given["preview"]) or (given["preview"] and given["method"] == DETECTOR):
            raise InputError("--preview is for the LoRA methods, and --output goes with it.")
        if given["method"] == DETECTOR:
            self._detector(given)
        else:
            self._models(given)

    def _detector(self, given: dict[str, Any]) -> None:
        from evaluation.causes.examples import ALIASES

        if len(given["files"]) + bool(given["study"]) != 1 or options.changes(given) or given["checkpoint"]:
            raise InputError(f"{DETECTOR} takes either one FILE or --study, and no model or settings.")
        if given["study"]:
            job = create_training_job(options.find_study(given["study"], given), given["seed"])
        else:
            project, chosen = options.find_project(given), options.mapping(given, ALIASES)
            job = create_file_training_job(project, given["files"][0], chosen, given["seed"])
        run_to_end(job)
        self.report(given, job.result, lambda: detector_text(job.result))

    def _models(self, given: dict[str, Any]) -> None:
        if given["study"] or (given["checkpoint"] and given["model"]):
            raise InputError(f"{given['method']} takes files, and either --model or --checkpoint.")
        if given["checkpoint"]:
            given |= {"preset": OWN, "model": given["checkpoint"]}
        kind = TRAINERS[given["method"]]
        recipe = configure(kind, given["preset"], {"seed": given["seed"]} | options.changes(given))
        files, chosen = [(path.name, path) for path in given["files"]], options.mapping(given, kind.aliases)
        dataset = options.find_dataset(given["dataset"], given) if given["dataset"] else None
        kind.require_takes(dataset)
        project = dataset.project if dataset else options.find_project(given)
        material = Material(project, files, chosen, dataset)
        if given["preview"]:
            run_to_end(job := recipe.create_preview(material, queue_of(given)))
            if given["output"]:
                options.write_output(given | {"format": None}, export_text(job), "jsonl")
            self.report(given, job.result, lambda: preview_text(job.result))
            return
        jobs = recipe.create_jobs(material, queue_of(given))
        run_to_end(*jobs)
        found = [{"number": job.pk, **job.result, "provenance": job.provenance} for job in jobs]
        self.report(given, {"models": found}, lambda: "\n\n".join(map(quality_text, found)))
