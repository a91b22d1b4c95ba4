from typing import Any, ClassVar, cast

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.actor import Actor
from accounts.models import Project, User
from accounts.roles import Role


class ProjectFilter(admin.SimpleListFilter):
    """Django's own filter on a relation would name every project of the instance."""

    title = parameter_name = "project"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.path = model_admin.project_path
        return list(model_admin.projects(request).values_list("slug", "name"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{f"{self.path}__slug": self.value()}) if self.value() else queryset


class Records(admin.ModelAdmin[Any]):
    """Writes nothing. A subclass that allows a write hands it to the app's action."""

    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Django lets an address filter on any column, by which a hidden one could be read letter by letter."""
        name, *rest = lookup.split("__")
        by_parent = set(rest) <= {"id", "exact"} and any(f.name == name and f.is_relation for f in self.opts.fields)
        offered = name in ("project", self.date_hierarchy) or any(
            isinstance(one, str) and (lookup == one or lookup.startswith(f"{one}__")) for one in self.list_filter
        )
        return (by_parent or offered) and super().lookup_allowed(lookup, value, request)

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") else None

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class OwnerRecords(Records):
    """Records of the whole instance, which only its owner sees."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_authenticated and request.user.is_owner


class ProjectRecords(Records):
    """Shows the records of the projects in which the user has `role`.

    A subclass that allows a write gives the app's action `self.actor(...)`.
    """

    project_path: ClassVar[str] = "project"
    role: ClassVar[Role] = Role.EDITOR

    def projects(self, request: HttpRequest) -> QuerySet[Project]:
        return cast(User, request.user).projects(self.role)

    def actor(self, request: HttpRequest, project: Project) -> Actor:
        actor = Actor.for_user(cast(User, request.user), project)
        if actor is None:
            raise PermissionDenied
        return actor

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{f"{self.project_path}__in": self.projects(request)})

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [ProjectFilter, *(one for one in self.list_filter if one != self.project_path)]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The sidebar asks this of every model, so each role is looked up once a request.
        known = vars(request).setdefault("admin_roles", {})
        if self.role not in known:
            known[self.role] = request.user.is_authenticated and self.projects(request).exists()
        return bool(known[self.role])
