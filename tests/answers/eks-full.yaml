# One of every kind of resource.
name: full
tags: { team: platform, stage: trial }
target:
  eks:
    region: us-east-1
    version: "1.35"
    network: { zones: 2, nat: per-zone, network_policy: true, interface_endpoints: [sts], flow_logs: true }
    access:
      support: { principal: "arn:aws:iam::210987654321:role/Support", role: edit, namespaces: [shop] }
    addons:
      aws-efs-csi-driver: {}
      coredns: { configuration: { replicaCount: 3 } }
    logging: { types: [api], retention_days: 30 }
    encryption: { create_key: true }
    node_pools:
      general: { min: 2, max: 4, labels: { tier: web }, starting_size: 3, max_unavailable: "2" }
      old: { instance_types: [t3.large], min: 1, max: 1, ssm: true, tags: { cost: old }, zones: [us-east-1a] }
dns:
  zones:
    main: { domain: full.example.com, create: true }
    inner: { domain: full.internal, create: true, private: true }
identity:
  providers:
    corp:
      openid: { issuer: "https://login.example.com", client_id: kubernetes }
  groups: { platform: cluster-admin, support: view }
  access:
    shop: { group: developers, role: edit, namespaces: [shop] }
workload_identities:
  reports:
    namespace: shop
    service_account: reports
    policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]
