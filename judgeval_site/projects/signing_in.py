from datetime import timedelta
from typing import Any

from django.contrib.auth import views as auth_views
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from judgeval_site import jsontext, limits
from judgeval_site.projects import first_admin
from judgeval_site.projects.models import FailedSignIn
from judgeval_site.views import error_page


class SignIn(auth_views.LoginView):
    template_name = "projects/sign_in.html"
    extra_context = {"admin_is_needed": first_admin.is_needed}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        account = jsontext.digest(str(form.fields["username"].to_python(request.POST.get("username", ""))).casefold())
        FailedSignIn.objects.filter(at__lt=timezone.now() - timedelta(minutes=limits.SIGN_IN_MINUTES)).delete()
        # Counted before the password is checked, so that guesses sent together cannot all slip through.
        attempt = FailedSignIn.objects.create(account=account, address=request.META.get("REMOTE_ADDR", "")[:64])
        failures = FailedSignIn.objects.filter(account=account)
        from_here = failures.filter(address=attempt.address)
        if from_here.count() > limits.SIGN_IN_FAILURES_AN_ADDRESS or failures.count() > limits.SIGN_IN_FAILURES:
            attempt.delete()
            response = error_page(
                request,
                429,
                "Too many tries",
                f"Wait {limits.SIGN_IN_MINUTES} minutes, or ask an admin for a reset link.",
            )
            response["Retry-After"] = str(60 * limits.SIGN_IN_MINUTES)
            return response
        if not form.is_valid():
            return self.form_invalid(form)
        from_here.delete()
        return self.form_valid(form)


change_password = auth_views.PasswordChangeView.as_view(template_name="projects/change_password.html", success_url="/")
reset_password = auth_views.PasswordResetConfirmView.as_view(
    template_name="projects/reset_password.html", success_url="/", post_reset_login=True
)
