"""One call to a model, outside any run."""

import asyncio

from judges.providers.calls import Halt, Question, Reply, Throttled
from judges.providers.models import Provider
from judges.verdicts import NoVerdict
from judgeval_site.errors import Busy, Refusal


def ask_once(provider: Provider, question: Question) -> Reply:
    if not provider.is_configured:
        raise Refusal(f"No model is set up for the provider {provider}. {provider.how_to_configure}")

    async def ask() -> Reply:
        client = provider.connect()
        try:
            return await client.ask(question)
        finally:
            await client.close()

    try:
        return asyncio.run(ask())
    except Throttled as throttle:
        raise Busy(f"The provider {provider} set a rate limit. {throttle}") from None
    except (Halt, NoVerdict) as failure:
        raise Refusal(f"The call to the provider {provider} failed. {failure}") from None
