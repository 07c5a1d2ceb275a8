from django.urls import path

from generation import views

urlpatterns = [
    path("datasets/<int:pk>/runs/", views.runs, name="runs"),
    path("datasets/<int:pk>/generate/", views.generate, name="generate"),
    path("jobs/<int:pk>/", views.job, name="job"),
    path("jobs/<int:pk>/cancel/", views.cancel, name="cancel_job"),
    path("jobs/<int:pk>/retry/", views.retry, name="retry_job"),
]
