from django.urls import path

from prompts.api import fetching, prompts
from prompts.views import editing, reading

pages = [
    path("prompts/", reading.prompt_list, name="list"),
    path("prompts/new/", editing.new, name="new"),
    path("prompts/variables/", editing.variables, name="variables"),
    path("prompts/<uuid:pk>/", reading.detail, name="detail"),
    path("prompts/<uuid:pk>/diff/", reading.diff, name="diff"),
    path("prompts/<uuid:pk>/edit/", editing.edit, name="edit"),
    path("prompts/<uuid:pk>/drafts/<int:draft_id>/", reading.draft, name="draft"),
    path("prompts/<uuid:pk>/drafts/<int:draft_id>/discard/", editing.discard, name="discard"),
    path("prompts/<uuid:pk>/versions/<int:number>/restore/", editing.restore, name="restore"),
    path("prompts/<uuid:pk>/versions/<int:number>/labels/", editing.label, name="label"),
]
api = [
    path("prompts/<str:name>", fetching.fetch),
    path("prompts", prompts.Prompts.as_view()),
    path("prompt-drafts", prompts.SaveDraft.as_view()),
    path("prompts/<str:name>/versions", prompts.Versions.as_view()),
    path("prompts/<str:name>/versions/<int:number>/experiments", prompts.Experiments.as_view()),
    path("prompts/<str:name>/restore", prompts.Restore.as_view()),
    path("prompts/<str:name>/diff", prompts.Diff.as_view()),
    path("prompts/<str:name>/labels/<str:label>", prompts.OneLabel.as_view()),
    path("prompts/<str:name>/drafts", prompts.Drafts.as_view()),
    path("prompts/<str:name>/drafts/<int:pk>", prompts.OneDraft.as_view()),
    path("prompts/<str:name>/drafts/<int:pk>/publish", prompts.PublishDraft.as_view()),
]
