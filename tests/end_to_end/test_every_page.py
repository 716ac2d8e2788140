"""Every page of a full project, in light and wide, and in dark and narrow."""

import pytest

from tests.support.populated import populate
from tests.support.sdks import installed_node_module

PAGES = """
runs/ runs/new/ runs/{run_id}/ runs/{run_id}/summary/ runs/{run_id}/compare/ runs/{run_id}/rescore/
runs/{run_id}/spot-check/ runs/{run_id}/scores/{score_id}/ configs/ configs/{config}/ configs/{config}/edit/
datasets/ datasets/import/ datasets/import/{upload_id}/ datasets/{dataset}/ datasets/{dataset}/schema/
datasets/{dataset}/quality/ datasets/{dataset}/versions/ datasets/{dataset}/examples/{revision_id}/edit/
traces/?name=agent traces/{trace_id}/ traces/{trace_id}/conversation/ traces/collect/ traces/upload/{upload_id}/
judges/ judges/{judge}/ judges/{judge}/alignment/ judges/{judge}/alignment/models/ judges/{judge}/import-labels/
labeling/ labeling/new/?kind=review&dataset={dataset} labeling/{session_id}/ labeling/{session_id}/label/
labeling/{session_id}/adjudicate/ settings/ settings/members/ settings/data/ settings/audit/ settings/status/
"""
ADMIN_PAGES = "/admin/ /admin/judges/judge/ /admin/judges/judge/{judge}/change/ /admin/judges/judge/{judge}/history/"
SERIOUS = """async () => (await axe.run()).violations.filter((each) => ["serious", "critical"].includes(each.impact))
  .map((each) => `${each.id}: ${each.nodes[0].html.slice(0, 120)}`)"""


@pytest.mark.installs
def test_no_page_overflows_and_axe_finds_nothing_serious(transactional_db, api, model, request):
    ids = populate(api, "ours")
    api.run("ours")
    axe, faults = (installed_node_module("axe-core@4") / "axe.min.js").read_text(), []
    paths = [f"/p/support/{each}" for each in PAGES.format(**ids).split()] + ADMIN_PAGES.format(**ids).split()
    for scheme, width in (("light", 1280), ("dark", 390)):
        page = request.getfixturevalue("open_page")(
            "admin", color_scheme=scheme, viewport={"width": width, "height": 800}
        )
        for path in paths:
            assert page.goto(path).status == 200, path
            page.wait_for_timeout(150)
            page.evaluate(axe)
            faults += [(scheme, path[:60], each) for each in page.evaluate(SERIOUS)]
            faults += [(scheme, path, "overflows")] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
    assert not faults, "\n".join(map(str, faults))
