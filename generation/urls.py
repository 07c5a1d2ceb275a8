from django.urls import path

from generation import views
from generation.causes import views as causes
from generation.figurative import views as figurative
from generation.jobs import views as jobs

urlpatterns = [
    path("datasets/<int:pk>/runs/", views.runs, name="runs"),
    path("datasets/<int:pk>/generate/", views.generate, name="generate"),
    path("datasets/<int:pk>/audit/", views.audit, name="audit"),
    path("datasets/<int:pk>/causes/", causes.upload, name="import_causes"),
    path("datasets/<int:pk>/figures/", figurative.figures, name="figures"),
    path("datasets/<int:pk>/figures/export/", figurative.export, name="export_figures"),
    path("figure-tags/<int:pk>/", figurative.correct, name="correct_tag"),
    path("training-texts/<int:pk>/", views.export_training_text, name="export_training_text"),
    path("training-texts/<int:pk>/start/", views.start_previewed, name="start_previewed"),
    path("responses/<int:pk>/", views.inspect, name="inspect"),
    path("jobs/<int:pk>/start/", views.start_counted, name="start_counted"),
    path("projects/<int:pk>/jobs/", jobs.jobs, name="jobs"),
    path("jobs/<int:pk>/", jobs.job, name="job"),
    path("jobs/<int:pk>/log/", jobs.log, name="job_log"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="cancel_job"),
    path("jobs/<int:pk>/retry/", jobs.retry, name="retry_job"),
    path("jobs/<int:pk>/move-to-cpu/", jobs.move_to_cpu, name="move_job"),
    path("jobs/<int:pk>/discard/", jobs.discard, name="discard_job"),
]
