from django.urls import path

from evaluation import views
from evaluation.causes import views as causes
from evaluation.dashboard import views as dashboard

urlpatterns = [
    path("datasets/<int:pk>/score/", views.score, name="score"),
    path("datasets/<int:pk>/predicted-causes/", causes.download_predictions, name="export_predictions"),
    path("studies/<int:pk>/lead/<slug:action>/", causes.act, name="lead"),
    path("studies/<int:pk>/results/", dashboard.results, name="results"),
    path("studies/<int:pk>/results/charts/", dashboard.charts, name="result_charts"),
    path("studies/<int:pk>/results/items/", dashboard.items, name="result_items"),
    path("studies/<int:pk>/results.json", dashboard.download, name="result_download"),
]
