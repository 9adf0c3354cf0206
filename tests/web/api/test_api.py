import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import anchorlab as library
from anchorlab.core.anchors.definition import Sources, Window
from anchorlab.services.accounts.sessions import add_token
from anchorlab.services.accounts.users import add_user
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.services.scoring.releases import create_release
from harness.exporting import as_json, write_files
from tests.support.building import definition_of, records_of
from tests.support.people import TESTER, Site

DOCS = Path(__file__).parents[3] / "docs" / "reference"
one_database = pytest.mark.parametrize("database_url", [None])


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def token_for(workspace):
    return add_token(workspace, TESTER, add_user(workspace, TESTER, "script", True, None), "tests")


@one_database
def test_the_workbench_the_command_the_function_and_the_endpoint_agree(
    workspace, cohort, ward, anchorlab, tmp_path, monkeypatch
):
    live = Sources(training_only=("icd10",), as_of=Window("surgery_time", end_hours=30))
    definition = definition_of("confused", "icd10:F05", learn_from=live)
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition, "tester")
    meant = pytest.approx(current_fit(workspace, cohort, phenotype.id)[1].ranking.score, abs=1e-6)
    model, out, files = tmp_path / "model.json", tmp_path / "out.csv", write_files(ward.records, tmp_path / "files")
    assert anchorlab("model", "export", "--cohort", "ward", "--phenotype", "Delirium", "--out", model).code == 0

    monkeypatch.setenv("ANCHORLAB_HOME", str(tmp_path / "nowhere"))
    assert anchorlab("score", model, files, "--out", out).code == 0
    written = pd.read_csv(out)
    assert list(written) == ["patient_id", "anchored", "score", "selected"] and written.score.to_numpy() == meant
    assert not (tmp_path / "nowhere").exists()
    assert anchorlab("score", model, files, "--out", model).code == 1

    assert library.score(model, files).score.to_numpy() == meant
    assert library.score(library.train(ward.records, definition), ward.records).score.to_numpy() == meant

    client, sent = Site(workspace).person("editor", "editor", cohort), as_json(ward.records)

    def scored(records):
        return client.post(f"/api/phenotypes/{phenotype.id}/score", json={"records": records}).json()["patients"]

    together = scored(sent[::-1])[::-1]
    assert [each["score"] for each in together] == meant
    assert [each["anchored"] for each in together] == written.anchored.astype(bool).tolist()
    assert [each["selected"] for each in together] == written.selected.astype(bool).tolist()
    assert [scored([record])[0]["score"] for record in sent[:30]] == pytest.approx(written.score[:30], abs=1e-6)


@one_database
def test_score_names_the_sources_that_the_records_lack(anchorlab, tmp_path):
    texts = {f"p{number}": "Confused today." if number < 15 else "Calm today." for number in range(60)}
    records = records_of(texts, [{"patient_id": f"p{number}", "source": "drug", "code": "x"} for number in range(20)])
    library.save_model(library.train(records, "confused"), model := tmp_path / "model.json")
    files, out = write_files(records, tmp_path / "files"), tmp_path / "out.csv"
    assert "The model uses" not in anchorlab("score", model, files, "--out", out).err
    assert "The model uses drug" in anchorlab("score", model, files / "notes.csv", "--out", out).err


def test_definitions_and_labels_are_changed_whole_or_not_at_all(workspace):
    cohort = import_records(workspace, "few", records_of({"p1": "Confused.", "p2": "Calm."})).cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition_of("confused"), "tester")
    client, here = Site(workspace).person("editor", "editor", cohort), f"/api/phenotypes/{phenotype.id}"

    def refusal(method, path, body, status=422):
        headers = {"content-type": "application/json"}
        answer = client.request(method, here + path, content=json.dumps(body), headers=headers)
        assert answer.status_code == status, answer.text
        return answer.json()["error"]

    yes = {"patient_id": "p2", "verdict": "yes", "comment": "Seen"}
    assert "no patient “p3”" in refusal("POST", "/labels", {"labels": [yes, yes | {"patient_id": "p3"}]}, 404)
    for text in ("a\0", "a\ud800"):
        assert "comment" in refusal("POST", "/labels", {"labels": [yes | {"comment": text}]})
        refusal("POST", "/releases", {"name": text})
        for part in ({"notes": [{"text": text}]}, {"attributes": {text: 1}}, {"attributes": {"a": text}}):
            refusal("POST", "/score", {"records": [{"patient_id": "p"} | part]})
    assert "twice" in refusal("POST", "/score", {"records": [{"patient_id": "p"}] * 2})
    dated = {"patient_id": "p", "notes": [{"text": "a", "time": 20240131}]}
    assert "2024-01-31" in refusal("POST", "/score", {"records": [dated]})
    assert client.get(f"{here}/labels").json() == []
    assert [client.post(f"{here}/labels", json={"labels": [yes]}).json()["changed"] for _ in range(2)] == [1, 0]
    assert client.get(f"{here}/labels").json() == [yes | {"visit_id": ""}]

    file = client.get(f"{here}/definition").json()
    for text in ("calm", "fell"):  # two people, who both started from revision 1
        edited = file | {"definition": {"anchors": [{"text": "confused"}, {"text": text}]}}
        saved = client.put(f"{here}/definition?revision=1", json=edited).json()
    assert sorted(saved["anchors"]) == ["calm", "confused", "fell"]
    assert "definition.anchor" in refusal("PUT", "/definition?revision=3", file | {"definition": {"anchor": []}})
    ranking = client.get(f"{here}/ranking?offset=1").json()
    assert (ranking["revision"], ranking["total"], [each["rank"] for each in ranking["patients"]]) == (3, 2, [2])


@one_database
def test_the_examples_in_the_docs_run(workspace, phenotype, ward, server, anchorlab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name in ("records", "new-records"):
        write_files(ward.records, tmp_path / name)
    (commands,) = examples("scoring.md", "console")
    for line in commands.splitlines():
        outcome = anchorlab(*shlex.split(line.removeprefix("$ anchorlab")))
        assert outcome.code == 0, outcome.err
    scores, table = pd.read_csv("scores.csv"), pd.read_csv("phenotypes.csv")
    assert scores.score.to_numpy() == pytest.approx(table["Delirium (1.0) score"], abs=1e-6)
    assert scores.evidence[scores.anchored == 1].str.startswith("confused (anchor)").all()

    names = {"url": server.url, "token": token_for(workspace)}
    for example in examples("api.md", "python"):
        exec(example, names)
    assert names["patient"]["anchored"] and len(names["ranked"]) == 150


@pytest.mark.slow
def test_generated_requests_find_no_server_error(workspace, cohort, phenotype, server):
    create_release(workspace, cohort, phenotype, "1.0", "tester")  # to score with, whatever becomes of the definition
    document = server.client.get("/api/openapi.json").json()
    assert all(path.startswith("/api/") for path in document["paths"])
    operations = [each.ok() for each in schemathesis.openapi.from_dict(document).get_all_operations()]
    headers, succeeded = {"Authorization": f"Bearer {token_for(workspace)}"}, set()
    known = {"cohort_id": phenotype.cohort_id, "phenotype_id": phenotype.id}
    for operation in operations:

        @settings(max_examples=15, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]))
        def check(case):
            if case.meta.generation.mode.is_positive or case.body or case.query:  # or it would end at a 404
                case.path_parameters = {name: known[name] for name in case.path_parameters or {}}
            if case.meta.generation.mode.is_positive and case.query:  # a made-up release would end at a 404 too
                case.query.pop("release", None)
            response = case.call(base_url=server.url, headers=headers, proxies={"http": ""}, timeout=90)
            assert response.status_code < 500, (case.method, case.path, case.query, case.body)
            if response.status_code < 300:
                succeeded.add(case.operation.label)

        check()
    assert len(succeeded) > len(operations) / 2 and "POST /api/phenotypes/{phenotype_id}/score" in succeeded


def test_the_public_names_cost_nothing_until_they_are_used():
    code = "import sys, anchorlab.core.text; assert not {'numpy', 'pandas', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(getattr(library, name) for name in library.__all__)
