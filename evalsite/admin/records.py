from typing import Any, ClassVar, cast

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.actor import Actor
from accounts.models import Project, User
from accounts.roles import Role


class ProjectRecords(admin.ModelAdmin[Any]):
    """Shows the records of the projects in which the user has `role`.

    It writes nothing. A subclass that allows a write hands it to the app's action, with `self.actor(...)`.
    """

    project_path: ClassVar[str] = "project"
    role: ClassVar[Role] = Role.EDITOR
    show_full_result_count = False
    list_per_page = 50

    def projects(self, request: HttpRequest) -> QuerySet[Project]:
        return cast(User, request.user).projects(self.role)

    def actor(self, request: HttpRequest, project: Project) -> Actor:
        actor = Actor.for_user(cast(User, request.user), project)
        if actor is None:
            raise PermissionDenied
        return actor

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{f"{self.project_path}__in": self.projects(request)})

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The sidebar asks this of every model, so each role is looked up once a request.
        known = vars(request).setdefault("admin_roles", {})
        if self.role not in known:
            known[self.role] = request.user.is_authenticated and self.projects(request).exists()
        return bool(known[self.role])

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
