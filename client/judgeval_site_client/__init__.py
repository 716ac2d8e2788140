from judgeval_site_client.client import Client
from judgeval_site_client.connection import ServerError
from judgeval_site_client.evaluators import evaluator
from judgeval_site_client.results import Result, Row

__all__ = ["Client", "Result", "Row", "ServerError", "evaluator"]
