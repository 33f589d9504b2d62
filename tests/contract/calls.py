"""Requests that check their own outcome."""

from scorefold_schemas.codes import WARNING, Code

PROBLEM_FIELDS = {"type", "title", "status", "detail", "code", "errors"}


def post(client, path, body, status=200):
    response = client.post(path, json=body)
    assert response.status_code == status, response.text
    return response.json()


def problem(response, status=422):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert set(body) - {"job_path"} == PROBLEM_FIELDS
    assert ("job_path" in body) == ("more time as a job" in body["detail"])
    assert body["status"] == status
    assert status in Code(body["code"]).statuses
    assert len(body["errors"]) <= 20
    return body


def refused(client, path, body, status=422):
    return problem(client.post(path, json=body), status)


def warning_codes(answer):
    codes = {warning["code"] for warning in answer["warnings"]}
    assert all(WARNING in Code(code).statuses for code in codes)
    return codes
