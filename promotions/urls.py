from django.urls import path

from promotions import api as endpoints
from promotions.views import listing, policy, requesting, reviewing

pages = [
    path("reviews/", listing.review_list, name="list"),
    path("reviews/policy/", policy.edit, name="policy"),
    path("reviews/new/<uuid:pk>/<int:number>/", requesting.new, name="new"),
    path("reviews/<uuid:pk>/", reviewing.detail, name="detail"),
    path("reviews/<uuid:pk>/respond/", reviewing.respond, name="respond"),
    path("reviews/<uuid:pk>/roll-back/", reviewing.roll_back, name="roll-back"),
]
api = [
    path("prompts/<str:name>/promote", endpoints.Promote.as_view()),
    path("prompts/<str:name>/promote/preview", endpoints.Proposal.as_view()),
    path("promotion-policy", endpoints.OnePolicy.as_view()),
    path("reviews", endpoints.Reviews.as_view()),
    path("reviews/<uuid:pk>", endpoints.Detail.as_view()),
    path("reviews/<uuid:pk>/comments", endpoints.Comments.as_view()),
    path("reviews/<uuid:pk>/approve", endpoints.Approve.as_view()),
    path("reviews/<uuid:pk>/reject", endpoints.Reject.as_view()),
    path("reviews/<uuid:pk>/withdraw", endpoints.Withdraw.as_view()),
    path("reviews/<uuid:pk>/roll-back", endpoints.RollBack.as_view()),
]
