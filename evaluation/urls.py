from django.urls import path

from evaluation.ablation import views as ablation
from evaluation.causes import views as causes
from evaluation.comparison import views as comparison
from evaluation.dashboard import views as dashboard
from evaluation.importing import views as importing
from evaluation.judges import views as judges
from evaluation.planning import views as planning
from evaluation.prelaunch import views as prelaunch
from evaluation.quality import views as quality
from evaluation.report import views as report
from evaluation.scoring import views as scoring
from evaluation.training import views as training

urlpatterns = [
    path("projects/<int:pk>/upload-judgments/", importing.upload, name="upload_judgments"),
    path("uploads/<int:pk>/judgments/", importing.preview, name="preview_judgments"),
    path("projects/<int:pk>/models/", training.models, name="models"),
    path("projects/<int:pk>/train/", training.train, name="train"),
    path("models/<int:pk>/download/", training.download, name="download_model"),
    path("models/<int:pk>/delete/", training.delete, name="delete_model"),
    path("datasets/<int:pk>/compare/", comparison.compare, name="compare"),
    path("datasets/<int:pk>/ablate/", ablation.ablate, name="ablate"),
    path("datasets/<int:pk>/score/", scoring.score, name="score"),
    path("datasets/<int:pk>/leaderboard/", scoring.newest, name="leaderboard"),
    path("jobs/<int:pk>/leaderboard/", scoring.leaderboard, name="scores"),
    path("jobs/<int:pk>/leaderboard/chart/", scoring.chart, name="scores_chart"),
    path("jobs/<int:pk>/leaderboard/human/", scoring.human, name="scores_human"),
    path("jobs/<int:pk>/leaderboard/responses/", scoring.responses, name="scored_responses"),
    path("jobs/<int:pk>/leaderboard/export/", scoring.export, name="export_scores"),
    path("datasets/<int:pk>/predicted-causes/", causes.download_predictions, name="export_predictions"),
    path("studies/<int:pk>/lead/<slug:action>/", causes.act, name="lead"),
    path("studies/<int:pk>/quality/", quality.quality, name="quality"),
    path("studies/<int:pk>/results/", dashboard.results, name="results"),
    path("studies/<int:pk>/results/charts/", dashboard.charts, name="result_charts"),
    path("studies/<int:pk>/results/items/", dashboard.items, name="result_items"),
    path("studies/<int:pk>/results/breakdown/", dashboard.breakdown, name="result_breakdown"),
    path("datasets/<int:pk>/plan/", planning.plan, name="plan"),
    path("studies/<int:pk>/fix/", prelaunch.fix, name="fix_study"),
    path("studies/<int:pk>/judges/", judges.judges, name="judges"),
    path("jobs/<int:pk>/judge/export/", judges.export, name="export_judge"),
    path("studies/<int:pk>/report/", report.page, name="report"),
    path("studies/<int:pk>/report/download/", report.download, name="report_download"),
    path("s/<slug:token>/", report.shared, name="shared_report"),
    path("studies/<int:pk>/results.json", dashboard.download, name="result_download"),
]
