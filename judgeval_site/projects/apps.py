from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig


class ProjectsConfig(AppConfig):
    name = "judgeval_site.projects"
    verbose_name = "People and access"


class ProjectAdminConfig(AdminConfig):
    default_site = "judgeval_site.projects.admin_site.ProjectAdminSite"
