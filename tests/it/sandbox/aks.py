"""Microsoft's own client makes a cluster, and kubectl uses it."""

import subprocess
import time
from os import environ as env
from pathlib import Path

from arm import (
    AKS_SCOPE, GROUP, HERE, IDENTITY, NETWORK,
    assignment, call, delete, finish, get, network, put, refused, set_settings, sign_in, subnet,
)  # fmt: skip
from azure.identity import ClientSecretCredential
from azure.mgmt.containerservice import ContainerServiceClient

NETWORK_CONTRIBUTOR = "4d97b98b-1d4f-4787-a291-c67834d212e7"
RBAC_CLUSTER_ADMIN = "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b"
OPERATOR = "aaaaaaaa-0000-4000-8000-000000000004"
CLUSTER = GROUP + "/providers/Microsoft.ContainerService/managedClusters/shop"
NODES = NETWORK + "/subnets/nodes"

credential = ClientSecretCredential(
    env["AZURE_TENANT_ID"],
    env["AZURE_CLIENT_ID"],
    env["AZURE_CLIENT_SECRET"],
    authority=env["AZURE_AUTHORITY_HOST"],
    disable_instance_discovery=True,
)
clusters = ContainerServiceClient(
    credential, env["AZURE_SUBSCRIPTION_ID"], base_url=env["ARM_ENDPOINT"], polling_interval=0
).managed_clusters

put(GROUP, HERE)
put(NETWORK, network(nodes=subnet(0)))
principal = put(IDENTITY, HERE)["properties"]["principalId"]
pool = {"vmSize": "Standard_D4s_v5", "count": 1, "vnetSubnetID": NODES}
properties = {
    "dnsPrefix": "shop",
    "agentPoolProfiles": [{"name": "system", "mode": "System", **pool}],
    "networkProfile": {"networkPlugin": "kubenet"},
    "aadProfile": {"managed": True, "enableAzureRBAC": True},
    "oidcIssuerProfile": {"enabled": True},
}
identity = {"type": "UserAssigned", "userAssignedIdentities": {IDENTITY: {}}}


def cluster(**changes: object) -> dict[str, object]:
    return {**HERE, "identity": identity, "properties": properties | changes}


clashing = {"networkPlugin": "kubenet", "serviceCidr": "192.168.0.0/20", "dnsServiceIP": "192.168.0.10"}
refused("ServiceCidrOverlapExistingSubnetsCidr", "PUT", CLUSTER, cluster(networkProfile=clashing))
clusters.begin_create_or_update("shop", "shop", cluster()).result()
made = clusters.get("shop", "shop")
assert (made.provisioning_state, made.current_kubernetes_version) == ("Succeeded", "1.35.2")
assert made.node_resource_group == "MC_shop_shop_eastus"
assert made.oidc_issuer_profile.issuer_url.endswith("/")
assert made.identity_profile["kubeletidentity"].object_id
assert made.agent_pool_profiles[0].vnet_subnet_id == NODES
assert get(NODES)["properties"]["routeTable"]

work = CLUSTER + "/agentPools/work"
refused("PropertyChangeNotAllowed", "PUT", CLUSTER, cluster(dnsPrefix="other"))
refused("BadRequest", "PUT", CLUSTER, cluster(agentPoolProfiles=[{"name": "work", **pool}]))
set_settings(quotas={"standardDSv5Family": 8})
refused("QuotaExceeded", "PUT", work, {"properties": pool | {"count": 2}})
adding = call("PUT", work, {"properties": pool})
refused("OperationNotAllowed", "PUT", CLUSTER, cluster())
finish(adding)
put(CLUSTER, get(CLUSTER))
alone = cluster(kubernetesVersion="1.36", autoUpgradeProfile={"upgradeChannel": "patch"})
refused("NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged", "PUT", CLUSTER, alone)
refused("InUseSubnetCannotBeDeleted", "DELETE", NODES)

admin, user = (Path(env["KEELUP_STATE_DIR"], name) for name in ("admin", "user"))
admin.write_bytes(clusters.list_cluster_admin_credentials("shop", "shop").kubeconfigs[0].value)
user.write_bytes(clusters.list_cluster_user_credentials("shop", "shop").kubeconfigs[0].value)


def wait_for(text: str, config: Path, arguments: str) -> None:
    deadline = time.monotonic() + 60
    while True:
        command = ["kubectl", "--kubeconfig", str(config), *arguments.split()]
        done = subprocess.run(command, capture_output=True, text=True)
        if text in done.stdout + done.stderr:
            return
        assert time.monotonic() < deadline, done
        time.sleep(0.1)


wait_for("aks-work-", admin, "get nodes")
wait_for("created", admin, "create service loadbalancer web --tcp=80")
wait_for("LinkedAuthorizationFailed", admin, "get events")
put(*assignment(NODES, NETWORK_CONTRIBUTOR, principal, principalType="ServicePrincipal"))
wait_for("198.51.100.", admin, "get service web")

wait_for("Forbidden", user, f"get nodes --token {credential.get_token(AKS_SCOPE).token}")
put(*assignment(CLUSTER, RBAC_CLUSTER_ADMIN, OPERATOR))
# A new token, since the API server remembers what the first one may do.
wait_for("aks-system-", user, f"get nodes --token {sign_in(AKS_SCOPE)['access_token']}")

clusters.begin_delete("shop", "shop").result()
assert "routeTable" not in get(NODES)["properties"]
delete(NETWORK)
