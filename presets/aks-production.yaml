# AKS for production: three zones, a NAT gateway, Cilium, Azure Monitor and Entra ID sign-in.
format: 1
deletion_protection: true
target:
  aks:
    tier: standard
    network:
      egress: { via: nat-gateway }
      policy: cilium
    endpoint: { run_command: false }
    system_pool: { min: 3, max: 5, zones: ["1", "2", "3"], max_surge: 33% }
    node_pools:
      work: { min: 3, max: 9, zones: ["1", "2", "3"], max_surge: 33% }
    upgrades:
      channel: patch
      node_os: node-image
      window: { enabled: true }
    monitoring: { enabled: true }
ingress:
  replicas: 3
identity:
  providers:
    entra:
      entra: { azure_rbac: true, local_accounts: false }
