from django.contrib import admin

from evalsite.admin.records import ProjectRecords
from media.models import MediaFile


@admin.register(MediaFile)
class MediaFileAdmin(ProjectRecords):
    list_display = ["__str__", "content_type", "size", "project", "stored_at"]
    list_select_related = ["project"]
    search_fields = ["digest"]
