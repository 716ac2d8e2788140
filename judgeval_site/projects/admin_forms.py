from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from judgeval_site.projects import membership
from judgeval_site.projects.admin_bases import OperationForm
from judgeval_site.projects.keys import issue_key
from judgeval_site.projects.models import ApiKey, Member, Project, User


class ProjectAdminForm(OperationForm):
    def perform(self) -> Project:
        name = self.cleaned_data["name"]
        if self.instance._state.adding:
            return membership.create_project(name, self.user)
        return membership.rename_project(self.instance, name)


class NewMemberForm(OperationForm):
    username = forms.CharField(max_length=150, validators=[User.username_validator])
    password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[validate_password],
        help_text="Only for someone who has no account yet. They can change it after signing in.",
    )

    def perform(self) -> Member:
        return membership.add_member(by=self.user, **self.cleaned_data)


class MemberRoleForm(OperationForm):
    def perform(self) -> Member:
        return membership.change_role(self.instance, self.cleaned_data["role"], self.user)


class NewKeyForm(OperationForm):
    secret: str

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["project"].help_text = "The key acts as you. Leave this empty to reach all your projects."

    def perform(self) -> ApiKey:
        key, self.secret = issue_key(self.user, **self.cleaned_data)
        return key
