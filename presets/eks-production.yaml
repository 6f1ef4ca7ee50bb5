# Survives a zone outage: three zones with a NAT gateway each, audit logs, its own KMS key.
format: 1
deletion_protection: true
target:
  eks:
    network: { zones: 3, nat: per-zone, network_policy: true, flow_logs: true }
    logging:
      types: [api, audit, authenticator]
      retention_days: 90
    encryption: { create_key: true }
    metrics_server: true
    storage: true
    autoscaler: true
    node_repair: true
    device_plugins: true
    node_pools:
      general:
        instance_types: [m6i.large]
        min: 3
        max: 6
        disk_gib: 100
ingress:
  controller: traefik
  replicas: 3
