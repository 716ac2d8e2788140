from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest

from judgeval_site import limits
from judgeval_site.errors import Refusal
from judgeval_site.projects.membership import AUTOMATION_USERNAME
from judgeval_site.projects.models import User


@contextmanager
def refusals_shown_on(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def clean_username(self) -> str:
        if self.cleaned_data["username"] == AUTOMATION_USERNAME:
            raise forms.ValidationError("This name is kept for the server's own commands.")
        return super().clean_username()


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH, widget=forms.TextInput({"autofocus": True}))
