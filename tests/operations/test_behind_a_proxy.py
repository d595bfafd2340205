import pytest

from qhorus_site.settings.security import host, origin
from tests.support.site import ok, refused

PUBLIC = "https://qhorus.example.com"


def test_the_public_url_alone_makes_a_site_work_behind_tls(deployment):
    deployment.env["QHORUS_PUBLIC_URL"] = PUBLIC
    deployment.manage("check", "--deploy", "--fail-level=WARNING")
    server = deployment.serve(DJANGO_SUPERUSER_PASSWORD="a long password")
    planner = server.enrol("planner")

    # One proxy passes the host on and says that it speaks HTTPS. Another does neither.
    for proxy in ({"Host": "qhorus.example.com", "X-Forwarded-Proto": "https"}, {}):
        server.http.cookies.clear()
        page = server.http.get("/admin/login/", headers=proxy)
        assert "max-age" in page.headers["Strict-Transport-Security"]
        token = page.cookies["csrftoken"]
        form = {"username": "admin", "password": "a long password", "csrfmiddlewaretoken": token}
        headers = {**proxy, "Cookie": f"csrftoken={token}", "Origin": PUBLIC}
        signed_in = server.http.post("/admin/login/", data=form, headers=headers)
        assert signed_in.status_code == 302
        assert [cookie.secure for cookie in signed_in.cookies.jar] == [True, True]
        forged = server.http.post("/admin/login/", data=form, headers=headers | {"Origin": "https://example.org"})
        assert forged.status_code == 403

        planner.command(), planner.command()
        listed = ok(planner.request("GET", "/commitments?limit=1", headers=proxy))
        assert listed["next"].startswith(f"{PUBLIC}/api/v1/commitments?")

    plain = server.http.get("/admin/", headers={"X-Forwarded-Proto": "http"})
    assert (plain.status_code, plain.headers["Location"]) == (301, f"{PUBLIC}/admin/")
    refused(planner.request("GET", "/me", headers={"Host": "example.org"}), 400, "invalid")
    ok(server.http.get("/healthz", headers={"Host": "a-load-balancers-own-name"}))


@pytest.mark.parametrize("written", [PUBLIC, "HTTPS://Qhorus.Example.com/", f"{PUBLIC}:443"])
def test_a_public_url_is_read_as_a_browser_would_write_it(written):
    assert origin(written) == PUBLIC


@pytest.mark.parametrize("written", ["example.com", "https://", f"{PUBLIC}/qhorus", f"{PUBLIC}:port"])
def test_a_public_url_that_cannot_work_is_refused(written):
    with pytest.raises(ValueError):
        origin(written)


def test_an_allowed_host_may_come_with_a_scheme_or_a_port():
    written = ["Box:8000", "http://box/", "[::2]:80", ".example.com", "*"]
    assert list(map(host, written)) == ["box", "box", "[::2]", ".example.com", "*"]
