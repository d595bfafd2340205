import re

import jsonschema
import pytest
from drf_spectacular.validation import validate_schema

from qhorus_site.api.urls import calls
from tests.support.site import ok


@pytest.fixture
def schema(site):
    return ok(site.http.get("/api/schema", headers={"Accept": "application/json"}))


def test_the_schema_is_valid_and_has_every_call(schema):
    validate_schema(schema)
    routed = {"/api/v1/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(call.pattern)) for call in calls}
    assert schema["paths"].keys() == routed
    assert set(re.findall(r"#/components/schemas/(\w+)", str(schema))) <= schema["components"]["schemas"].keys()


def test_real_calls_and_answers_fit_the_schema(schema, root, engineer):
    def check(value, described):
        [content] = described["content"].values()
        jsonschema.validate(value, content["schema"] | {"components": schema["components"]})

    job = {"type": "QUERY", "content": "Which?", "data": [1], "target": "engineer", "correlation_id": "c"}
    story = [
        (root, "post", "/messages", job | {"deadline": "PT5M", "channel": None}),
        (root, "post", "/messages/batch", {"messages": [{"type": "EVENT", "telemetry": {"token_count": 1}}]}),
        (root, "post", "/messages", job | {"target": "nobody"}),
        (engineer, "post", "/commitments/claim", {"lease": 30}),
        (root, "post", "/channels", {"name": "claims", "default_query_deadline": 30, "allowed_types": ["QUERY"]}),
        (root, "post", "/agents", {"name": "scribe"}),
        *((root, "get", path, None) for path in ("/me", "/messages", "/commitments", "/ledger", "/agents")),
        (root, "post", "/waits/cancel", {"correlation_id": "c"}),
    ]
    for agent, method, path, body in story:
        operation, response = schema["paths"][f"/api/v1{path}"][method], agent.request(method, path, json=body)
        if body:
            check(body, operation["requestBody"])
        check(response.json(), operation["responses"][str(response.status_code) if response.is_success else "default"])


def test_the_docs_page_loads_everything_from_this_server(site):
    page = site.http.get("/api/docs")
    assert page.status_code == 200
    sources = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert any(".js" in source for source in sources)
    for source in sources:
        assert re.match("/[^/]", source) and site.http.get(source).status_code == 200, source
