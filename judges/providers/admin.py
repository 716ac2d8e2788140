import re
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from judges.kinds.prompt import Interview, read_verdict
from judges.providers.asking import ask_once
from judges.providers.choosing import DEFAULT_MODELS, providers
from judges.providers.models import Price, Protocol, Provider
from judges.specs import parse_spec
from judges.verdicts import NoVerdict, Subject
from judgeval_site import jsontext
from judgeval_site.errors import Refusal
from judgeval_site.projects.forms import Lines
from judgeval_site.shapes import shaped

PRICES_HELP = 'Dollars a million tokens, by model or "*": {"*": {"input": 0.5, "output": 2}}. Empty uses list prices.'


class ProviderForm(forms.ModelForm):
    prices = Lines(code=True, help_text=PRICES_HELP)
    test_model = forms.CharField(label="Model to test with", required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["prices"] = jsontext.pretty(self.instance.prices) if self.instance.prices else ""
        if self.instance.pk:
            stored = self.instance
            in_use = {"url": stored.base_url, "key_name": stored.key_variable}
            for name in in_use.keys() & self.fields.keys():
                self.fields[name].widget.attrs["placeholder"] = in_use[name]

    def clean_prices(self) -> Any:
        try:
            shaped(prices := jsontext.parse(self.cleaned_data["prices"] or "{}", "This"), dict[str, Price])
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return prices

    def clean_url(self) -> str:
        url = self.cleaned_data["url"]
        if url and not (
            re.fullmatch(r"https?://[^\s@?#\[\]]*(\[[0-9a-fA-F:]+\])?[^\s@?#\[\]]*", url) and urlsplit(url).netloc
        ):
            raise forms.ValidationError("Give an http or https address, with no key, password or query in it.")
        return url

    def clean_key_name(self) -> str:
        if not re.fullmatch(r"([A-Z_][A-Z0-9_]*)?", name := self.cleaned_data["key_name"]):
            raise forms.ValidationError(
                "Give the name of an environment variable, such as TEAM_API_KEY, and never the key."
            )
        return name

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("name") in Protocol.values:
            self.add_error("name", "This name is kept for the provider that the environment sets up.")
        elif not self.instance.pk and not self.errors and not (data["url"] or data["key_name"]):
            raise forms.ValidationError("Give a base URL, a variable that holds the key, or both.")


@admin.register(Provider)
class ProviderAdmin(admin.ModelAdmin):
    """For superusers, since a provider is shared by every project and is sent keys and data."""

    form = ProviderForm
    fields = ["name", "protocol", "url", "key_name", "max_calls", "budget_tokens", "prices", "test_model"]
    list_display = ["name", "protocol", "base_url", "key_variable", "is_set_up", "concurrency"]
    change_form_template = "admin/provider_form.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        providers()
        return super().get_queryset(request).order_by("name")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "protocol"] if obj else []

    @admin.display(boolean=True)
    def is_set_up(self, provider: Provider) -> bool:
        return provider.is_configured

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if "_test" not in request.POST:
            return super().response_change(request, obj)
        model = request.POST.get("test_model") or DEFAULT_MODELS[obj.protocol]
        spec = parse_spec({"prompt": "Is {{number}} an even number?", "model": model})
        try:
            read_verdict(spec, ask_once(obj, Interview(spec, Subject({"number": 4}), obj.budget).questions[0]).text)
            self.message_user(request, f"The connection works: {model} gave a verdict.")
        except (Refusal, NoVerdict) as failure:
            self.message_user(request, str(failure), messages.ERROR)
        return HttpResponseRedirect(request.path)
