"""A project with one of everything."""

from django.core.files.uploadedfile import SimpleUploadedFile

from datasets.files.uploads import keep_upload
from datasets.models import Revision
from judgeval_site.projects.models import Project
from tests.support.samples import span, trace_id

SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}, "human": {"type": "boolean"}, "trace": {"type": "trace"}},
}


def populate(api, mark):
    """Needs a model. Gives an id for each parameter of the URLs. `mark` is in every text."""
    first = int.from_bytes(mark.encode()[:4]) * 1000
    api.send_spans(
        *(
            span(first + n, input=f"{mark} asks", output=mark, session_id=mark, customer_id=f"{mark}-{n}")
            for n in range(60)
        )
    )
    rows = [
        {"_id": n, "answer": f"{mark} {n}", "human": n % 2 == 0, "trace": trace_id(first + n), "_metadata": {"a": mark}}
        for n in range(60)
    ]
    config = api.config(rows, {"name": f"{mark} judge", "prompt": f"{mark}? {{{{answer}}}}"}, name=mark, schema=SCHEMA)
    judge, dataset = api.get(f"judges/{mark} judge/")["id"], api.get(f"datasets/{mark}/")["id"]
    api.post(f"judges/{judge}/labels/import/", {"dataset": mark, "column": "human"})
    api.post(f"judges/{judge}/alignment/", {"dataset": mark})
    study = api.post(f"judges/{judge}/studies/", {"dataset": mark, "models": ["claude-haiku-5-5"]})
    run = api.run(mark)
    session = api.post("labeling-sessions/", {"dataset": mark, "judges": [judge], "overlap": 2})["id"]
    item = api.post(f"labeling-sessions/{session}/next/")["item"]["id"]
    api.post(f"labeling-items/{item}/labels/", {"judge": judge, "value": True, "note": mark})
    project = Project.objects.get(name=api.prefix.split("/")[3])
    return {
        "project": project.name,
        "dataset": dataset,
        "judge": judge,
        "config": config["id"],
        "run_id": run["id"],
        "score_id": api.scores(run)[0]["id"],
        "revision_id": Revision.objects.filter(dataset=dataset).first().pk,
        "trace_id": trace_id(first),
        "span_id": f"{1:016x}",
        "session_id": session,
        "item_id": item,
        "study_id": study["id"],
        "job_id": api.post(f"judges/{judge}/improvements/", {"dataset": mark})["id"],
        "upload_id": keep_upload(project, SimpleUploadedFile("a.csv", f"input\n{mark}\n".encode())).pk,
    }
