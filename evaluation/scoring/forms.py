from typing import Any

from django import forms

from annotation.errors import InputError, validated
from annotation.forms.selection import SelectionForm
from annotation.forms.settings import form_fields
from annotation.models import Dataset
from annotation.names import REFERENCE
from evaluation.metrics import METRICS
from evaluation.metrics.base import Metric
from evaluation.scoring.datasets import available_in, finished_scorings, spec_of
from evaluation.scoring.spec import SHARED, ScoringSpec
from generation.forms import JobForm
from generation.locations import require_permission
from generation.trained import models_of


class ScoringForm(JobForm, SelectionForm):
    """It starts from the last scoring's metrics and items, so that the next leaderboard adds to that one."""

    held_out = True

    metrics = forms.MultipleChoiceField(choices=[(key, metric.title) for key, metric in METRICS.items()])
    lexicon = forms.FileField(label="Dictionary, or LIWC's output", required=False)

    def __init__(self, dataset: Dataset, data: Any, files: Any) -> None:
        self.last = finished_scorings(dataset).first()
        start = spec_of(self.last) if self.last else ScoringSpec()
        super().__init__(dataset, data, start.selection, files=files)
        names = [name for name in dataset.system_ids() if name != REFERENCE]
        self.fields["systems"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in names],
            initial=names,
            widget=forms.CheckboxSelectMultiple,
            help_text="They are scored on the items that all of them answered.",
        )
        self.fields["tokenize"] = form_fields(ScoringSpec, ["tokenize"])["tokenize"]
        self.initial |= {"metrics": start.metrics, "tokenize": start.tokenize}
        if self.last and "data" in self.last.spec:
            self.fields["lexicon"].help_text = "Leave it empty to use the last scoring's file."
        classifiers = list(models_of(dataset.project))
        for key, metric in METRICS.items():
            for name in _own_settings(metric):
                field = form_fields(metric, [name])[name]
                extra = metric.model_fields[name].json_schema_extra
                if isinstance(extra, dict) and "task" in extra:
                    own = [
                        (m.pk, f"{m.pk}: {m.job.result['model']}")
                        for m in classifiers
                        if m.task == extra["task"]
                    ]
                    field = forms.ChoiceField(label=field.label, choices=[("", "The newest"), *own])
                elif name != "layer":  # it follows the model
                    field.initial = start.settings.get(key, {}).get(name, field.initial)
                field.required = False
                self.fields[f"{key}-{name}"] = field

    def metric_rows(self) -> list[dict[str, Any]]:
        available = available_in(self.dataset, [], lexicon=True)
        rows = []
        for key, metric in METRICS.items():
            try:
                metric().settled(available)
                obstacle = ""
            except InputError as error:
                obstacle = str(error)
            fields = [self[f"{key}-{name}"] for name in _own_settings(metric)]
            about = {"key": key, "title": metric.title, "summary": metric.summary, "obstacle": obstacle}
            rows.append(about | {"fields": fields, "checked": key in (self["metrics"].value() or [])})
        return rows

    def spec(self, is_administrator: bool) -> ScoringSpec:
        data = self.cleaned_data
        settings = {
            key: {
                n: data[f"{key}-{n}"]
                for n in _own_settings(METRICS[key])
                if data[f"{key}-{n}"] not in (None, "")
            }
            for key in data["metrics"]
        }
        chosen = {name: data[name] for name in ("metrics", "systems", "tokenize")}
        spec = validated(ScoringSpec, chosen | {"settings": settings, "selection": self.selection()})
        for metric in spec.build_metrics():
            require_permission(metric, is_administrator)
        return spec


def _own_settings(metric: type[Metric]) -> list[str]:
    return [name for name in metric.model_fields if name not in SHARED]
