"""Prints the regions that the sandbox knows for each target, as JSON."""

import json
import os
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import moto

env = os.environ


def signed_get(url, token_url, **grant):
    token = json.load(urlopen(token_url, urlencode(grant).encode()))["access_token"]
    return json.load(urlopen(Request(url, headers={"Authorization": f"Bearer {token}"})))


offerings = Path(moto.__file__).parent / "ec2/resources/instance_type_offerings/region"
rosa = signed_get(
    env["RHCS_URL"] + "/api/clusters_mgmt/v1/cloud_providers/aws/regions",
    env["RHCS_TOKEN_URL"],
    grant_type="refresh_token",
    client_id="cloud-services",
    refresh_token=env["RHCS_TOKEN"],
)
subscription = f"{env['ARM_ENDPOINT']}/subscriptions/{env['ARM_SUBSCRIPTION_ID']}"
aks = signed_get(
    f"{subscription}/locations?api-version=2022-12-01",
    f"{env['AZURE_AUTHORITY_HOST']}/{env['ARM_TENANT_ID']}/oauth2/v2.0/token",
    grant_type="client_credentials",
    client_id=env["ARM_CLIENT_ID"],
    client_secret=env["ARM_CLIENT_SECRET"],
    scope="https://management.azure.com/.default",
)
regions = {
    "eks": sorted(file.name.split(".")[0] for file in offerings.iterdir()),
    "rosa": [region["id"] for region in rosa["items"]],
    "aks": [location["name"] for location in aks["value"]],
}
print(json.dumps(regions))
