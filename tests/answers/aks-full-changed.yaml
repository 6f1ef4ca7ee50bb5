# aks-full.yaml with a change to each part that can be changed in place.
format: 1
name: atlas
tags: { team: charts }
target:
  aks:
    location: East US
    cloud: public
    credentials: client-secret
    partner_id: 00001111-aaaa-2222-bbbb-3333cccc5555
    version: "1.35"
    tier: premium
    network:
      cidr: 10.8.0.0/16
      dns_servers: [10.1.0.6]
      subnets:
        nodes: { cidr: 10.8.0.0/22, service_endpoints: [Microsoft.Sql] }
        misc: { cidr: 10.8.4.0/24 }
        postgres: { cidr: 10.8.5.0/24 }
        netapp: { cidr: 10.8.6.0/24 }
      inbound_rules:
        images: { priority: 180, ports: ["5001", "6000-6010"], sources: [198.51.100.0/24], udp: false }
      egress: { via: nat-gateway }
      plugin: overlay
      policy: cilium
      pod_cidr: 10.240.0.0/16
      service_cidr: 10.0.0.0/20
      dns_service_ip: 10.0.0.20
    endpoint: { allowed_cidrs: [203.0.113.0/24], run_command: true }
    nodes:
      fips: true
      host_encryption: true
      ssh_public_key: ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQC7 atlas
      admin_user: operator
      proximity_placement: true
    system_pool: { name: base, vm_size: Standard_D4s_v5, min: 1, max: 2, zones: ["1"], disk_gib: 64, max_pods: 60, max_surge: "1" }
    node_pools:
      work:
        vm_size: Standard_D4s_v5
        min: 2
        max: 4
        disk_gib: 200
        max_pods: 50
        max_surge: "2"
        public_ips: false
        labels: { tier: work }
        taints: ["class=work:NoSchedule"]
      extra: { min: 1, max: 1, spot: true }
    upgrades:
      channel: patch
      node_os: node-image
      window: { enabled: true, day: Tuesday, start: "23:00", hours: 8, utc_offset: "-03:00" }
    monitoring: { enabled: true, retention_days: 90, logs: [guard], metrics: true }
    registry:
      sku: Premium
      name: atlasimages
      admin_user: false
      allowed_cidrs: [198.51.100.7/32]
    postgres:
      main:
        password: generate
        login: keeper
        name: atlas-main
        sku: GP_Standard_D4s_v3
        version: 16
        storage_gib: 128
        high_availability: zone-redundant
        databases: [maps, charts]
        password_version: 2
        backup_days: 14
        geo_redundant_backup: true
        allowed_cidrs: [203.0.113.0/24]
        require_tls: true
        parameters: { max_prepared_transactions: "1024" }
      inner: { password: { env: INNER_PASSWORD }, private: true }
    netapp: { size_tib: 5, service_level: Standard, protocol: NFSv3, path: maps }
    kubeconfig: service-account
dns:
  zones:
    main: { domain: atlas.example.com, create: true }
    inner: { domain: atlas.internal, create: true, private: true }
  external_dns: { policy: sync }
identity:
  providers:
    corp:
      entra: { admin_groups: [11111111-2222-3333-4444-888888888888], azure_rbac: true }
  groups: { 11111111-2222-3333-4444-777777777777: edit }
  access:
    sellers: { group: 11111111-2222-3333-4444-999999999999, role: edit, namespaces: [shop] }
workload_identities:
  reports:
    namespace: shop
    service_account: reports
    roles:
      AcrPull:
        - /subscriptions/aaaaaaaa-0000-4000-8000-000000000002/resourceGroups/atlas-eastus-rg/providers/Microsoft.ContainerRegistry/registries/atlasimages
      Reader:
        - /subscriptions/aaaaaaaa-0000-4000-8000-000000000002
