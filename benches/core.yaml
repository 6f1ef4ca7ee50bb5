# The same resources as terraform/main.tf. Nothing runs in the cluster.
format: 1
name: bench
target:
  eks:
    region: us-east-1
    version: "1.36"
    logging: { types: [api, authenticator], retention_days: 30 }
    network: { zones: 2, nat: single, s3_endpoint: false }
    storage: false
    autoscaler: false
    node_repair: false
    node_pools:
      general: { min: 2, max: 4 }
dns:
  zones:
    main: { domain: bench.example.com, create: true }
  external_dns: { enabled: false }
ingress: { controller: none }
