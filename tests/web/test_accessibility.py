import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from fastapi.routing import iter_route_contexts

from anchorlab.discovery import modules_of
from anchorlab.services.maps.maps import MapSettings, map_now
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.services.scoring.releases import create_release
from anchorlab.services.validation.samples import draw_sample
from anchorlab.web.api import docs
from tests.support.building import definition_of
from tests.support.layout import overflowing


def serious_findings(page):
    page.wait_for_load_state("networkidle")
    found = Axe().run(page).response["violations"]
    serious = [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]
    return serious + [("overflows", tag) for tag in overflowing(page)]


@pytest.mark.slow
@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
def test_no_page_or_sheet_overflows_at_1024_px_or_has_a_serious_axe_finding(workspace, cohort, server, page):
    name = "Delirium in the first three days after surgery for a fractured hip"
    phenotype = create_phenotype(workspace, cohort, name, definition_of("confused", "icd10:F05*"), "tester")
    page.set_viewport_size({"width": 1024, "height": 768})
    map_now(workspace, cohort, MapSettings(), "tester")
    sample = draw_sample(workspace, cohort, phenotype.id, 30, 0, None, "sealed")
    create_release(workspace, cohort, phenotype, "First", "tester")
    server.settled(phenotype.id)
    ids = {"cohort_id": cohort.id, "phenotype_id": phenotype.id, "sample_id": sample.id}
    routes = [
        route
        for module in [*modules_of("anchorlab.web.pages"), docs]
        for route in iter_route_contexts(module.router.routes)
    ]
    paths = [
        route.path.format(**ids)
        for route in routes
        if "GET" in route.methods and set(re.findall(r"{(\w+)", route.path)) <= ids.keys()
    ]
    answers = {path: server.client.get(path, headers={"Accept": "text/html"}) for path in paths}
    pages = [
        path
        for path, answer in answers.items()
        if answer.text.lower().lstrip().startswith("<!doctype")
        and not {"content-disposition", "retry-after"} & answer.headers.keys()  # a download, now or once it is ready
    ]
    assert len(pages) >= 15

    findings = {}
    for path in pages:
        page.goto(path)
        findings[path] = serious_findings(page)
    page.goto(f"/phenotypes/{phenotype.id}")
    page.locator("#patient h2").wait_for()
    openers = page.locator("main [hx-target='#sheet']:visible").all()
    assert len(openers) >= 4
    for number, opener in enumerate(openers):
        opener.click()
        page.locator("#sheet[open]").wait_for()
        findings[f"sheet {number}"] = serious_findings(page)
        page.keyboard.press("Escape")
    assert not {where: found for where, found in findings.items() if found}
