from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.forms import UserCreationForm
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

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


class Lines(forms.CharField):
    """Text of several lines. Browsers send every line break as CRLF."""

    def __init__(self, rows: int = 3, code: bool = False, **options: Any) -> None:
        look = {"class": "code", "spellcheck": "false"} if code else {}
        super().__init__(**{"required": False, "widget": forms.Textarea({"rows": rows, **look}), **options})

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Suggesting(forms.TextInput):
    """Takes any text, and offers these as it is typed."""

    def __init__(self, suggestions: Iterable[str]) -> None:
        super().__init__({"autocomplete": "off"})
        self.suggestions = list(suggestions)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        box = super().render(name, value, {**(attrs or {}), "list": f"{name}-suggestions"}, renderer)
        options = format_html_join("", '<option value="{}">', ([each] for each in self.suggestions))
        return format_html('{}<datalist id="{}-suggestions">{}</datalist>', box, name, options)


def choices_of(values: Iterable[str], empty: str | None = None) -> list[tuple[str, str]]:
    return [*([] if empty is None else [("", empty)]), *((value, value) for value in values)]


def offer(form: forms.BaseForm, **options: Any) -> None:
    """Gives each named field its queryset or its choices."""
    for name, offered in options.items():
        setattr(form.fields[name], "queryset" if isinstance(offered, QuerySet) else "choices", offered)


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
