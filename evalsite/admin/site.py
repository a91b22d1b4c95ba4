from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, reverse

from accounts.roles import Role

# django-q2's Schedule form would run any function, roles take the place of groups, and allauth stores nothing here.
HIDDEN_APPS = ("auth", "django_q", "account", "socialaccount")
# The first two would write without an action, and the last would lead to any project's record.
HIDDEN_PAGES = ("password_change", "password_change_done", "view_on_site")


class AdminSite(admin.AdminSite):
    site_header = site_title = "Evalsite admin"
    index_title = "Records"
    empty_value_display = "–"
    enable_nav_sidebar = False  # templates/admin/base_site.html has the portal's

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        models = model_or_iterable if isinstance(model_or_iterable, list | tuple) else [model_or_iterable]
        super().register(
            [model for model in models if model._meta.app_label not in HIDDEN_APPS], admin_class, **options
        )

    def get_urls(self) -> list[URLResolver | URLPattern]:
        return [route for route in super().get_urls() if getattr(route, "name", None) not in HIDDEN_PAGES]

    def has_permission(self, request: HttpRequest) -> bool:
        user = request.user
        return user.is_authenticated and (user.is_owner or user.projects(Role.EDITOR).exists())

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one sign-in page: the portal's."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied("The admin needs the editor role in a project.")
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))
