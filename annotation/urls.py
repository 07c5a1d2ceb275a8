from django.urls import path

from annotation.causes import views as causes
from annotation.pay import views as pay
from annotation.raters import api, entry, step_pages
from annotation.views import datasets, designing, downloads, projects, raters, studies, team, uploads

urlpatterns = [
    path("api/v1/task/<int:pk>/", api.TaskView.as_view(), name="task"),
    path("api/v1/task/<int:pk>/draft/", api.DraftView.as_view(), name="draft"),
    path("api/v1/task/<int:pk>/sentences/", api.SentencesView.as_view()),
    path("api/v1/task/guidelines/", api.GuidelinesView.as_view()),
    path("api/v1/task/", api.OpenTaskView.as_view(), name="open_task"),
    path("r/<slug:token>/", step_pages.rater_page, name="rater"),
    path("r/<slug:token>/withdraw/", step_pages.withdraw, name="withdraw"),
    path("r/<slug:token>/rounds/<int:number>/", causes.annotator_screen, name="discussion"),
    path("c/<slug:token>/", entry.crowd_entry, name="crowd_entry"),
    path("", projects.home, name="home"),
    path("projects/<int:pk>/", projects.project, name="project"),
    path("projects/<int:pk>/members/", team.members, name="members"),
    path("projects/<int:pk>/log/", team.log, name="log"),
    path("projects/<int:pk>/upload/", uploads.upload, name="upload"),
    path("uploads/<int:pk>/", uploads.preview, name="preview_upload"),
    path("datasets/<int:pk>/", datasets.browse, name="dataset"),
    path("datasets/<int:pk>/details/", datasets.details, name="dataset_details"),
    path("datasets/<int:pk>/export/", downloads.dataset, name="export_dataset"),
    path("datasets/<int:pk>/new-study/", designing.new, name="new_study"),
    path("studies/<int:pk>/", studies.overview, name="study"),
    path("studies/<int:pk>/edit/", designing.edit, name="edit_study"),
    path("studies/<int:pk>/amend/", designing.amend, name="amend_study"),
    path("studies/<int:pk>/preview/", designing.preview, name="preview_study"),
    path("studies/<int:pk>/export/", downloads.study, name="export_study"),
    path("studies/<int:pk>/gold/", downloads.gold, name="export_gold"),
    path("studies/<int:pk>/override/", designing.override, name="override"),
    path("studies/<int:pk>/rounds/<int:number>/", causes.lead_screen, name="consensus"),
    path("studies/<int:pk>/do/<slug:action>/", studies.act, name="study_action"),
    path("studies/<int:pk>/raters/<int:rater_pk>/", raters.rater, name="study_rater"),
    path("studies/<int:pk>/crowd/", designing.crowd, name="edit_crowd"),
    path("studies/<int:pk>/pay/", pay.overview, name="pay"),
    path("studies/<int:pk>/pay/list/", pay.download, name="pay_list"),
    path("studies/<int:pk>/pay/do/<slug:action>/", pay.act, name="pay_action"),
]
