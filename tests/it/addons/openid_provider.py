"""Serves oidc-provider-mock over TLS, with what it lacks of a provider for public clients.

That is PKCE, ID tokens on refresh, single-use refresh tokens and the device grant.
Usage: openid_provider.py PACKAGES CERTIFICATE PORT_FILE
"""

import base64
import hashlib
import json
import sys
from datetime import timedelta
from pathlib import Path
from urllib.parse import parse_qs, urlparse

sys.path.insert(0, sys.argv[1])

import flask
import oidc_provider_mock
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, RefreshTokenGrant
from werkzeug.serving import make_server

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
USERS = {"member": ["platform"], "visitor": ["guests"]}

for grant in (AuthorizationCodeGrant, RefreshTokenGrant):
    grant.TOKEN_ENDPOINT_AUTH_METHODS = ["none"]

users = [oidc_provider_mock.User(sub=name, claims={"groups": it}) for name, it in USERS.items()]
app = oidc_provider_mock.app(access_token_max_age=timedelta(seconds=14), user_claims=users)
challenges, refresh_tokens, device, seen = {}, {}, {}, []


def issue(user):
    """Has the mock itself issue tokens, as if the user had signed in."""
    with app.test_client() as client:
        common = {"base_url": flask.request.host_url, "headers": {"internal": "yes"}}
        grant = {"client_id": "kubernetes", "redirect_uri": "http://localhost/"}
        query = {**grant, "response_type": "code", "scope": "openid"}
        reply = client.post("/oauth2/authorize", query_string=query, data={"sub": user}, **common)
        form = {**grant, "grant_type": "authorization_code", "code": code_in(reply)}
        return client.post("/oauth2/token", data=form, **common).json


def code_in(reply):
    return parse_qs(urlparse(reply.location).query)["code"][0]


@app.before_request
def before_token():
    form = flask.request.form
    if flask.request.path != "/oauth2/token" or "internal" in flask.request.headers:
        return None
    seen.append(form["grant_type"].split(":")[-1])
    if form["grant_type"] == "refresh_token":
        user = refresh_tokens.pop(form["refresh_token"], None)
        return issue(user) if user else ({"error": "invalid_grant"}, 400)
    if form["grant_type"] == DEVICE_GRANT:
        user = device.pop("user", None)
        return issue(user) if user else ({"error": "authorization_pending"}, 400)
    digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
    if base64.urlsafe_b64encode(digest).rstrip(b"=").decode() != challenges.get(form["code"]):
        return {"error": "invalid_grant"}, 400
    return None


@app.after_request
def after(reply):
    request = flask.request
    if request.path == "/oauth2/authorize" and request.args.get("code_challenge_method") == "S256":
        challenges[code_in(reply)] = request.args["code_challenge"]
    elif request.path == "/oauth2/token" and reply.status_code == 200:
        claims = json.loads(base64.urlsafe_b64decode(reply.json["id_token"].split(".")[1] + "=="))
        refresh_tokens[reply.json["refresh_token"]] = claims["sub"]
    elif request.path.endswith("/openid-configuration") and reply.status_code == 200:
        further = {"device_authorization_endpoint": request.host_url + "device"}
        reply.set_data(json.dumps(reply.json | further))
    return reply


@app.post("/device")
def start_device_grant():
    page = flask.request.host_url + "enter"
    codes = {"device_code": "device", "user_code": "WXYZ-1234"}
    return {**codes, "verification_uri": page, "expires_in": 120, "interval": 1}


@app.post("/enter/<user>")
def enter_code(user):
    device["user"] = user
    return ""


@app.post("/seen")
def grants_since_last_asked():
    grants = sorted(set(seen))
    seen.clear()
    return " ".join(grants)


@app.post("/revoke")
def revoke():
    refresh_tokens.clear()
    return ""


server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=(sys.argv[2], sys.argv[2]))
Path(sys.argv[3]).write_text(str(server.port))
server.serve_forever()
