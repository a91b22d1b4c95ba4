from django.contrib.auth.views import LoginView, LogoutView
from django.urls import URLPattern, path

from accounts.views import projects, signing_in

site_pages = [
    path("", projects.home, name="home"),
    path("projects/", projects.home, name="projects"),
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-in/<int:user_id>/<str:token>", signing_in.follow_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
pages = [
    path("", projects.project_home, name="home"),
]
api: list[URLPattern] = []
