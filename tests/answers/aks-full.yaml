# Every option that a cluster with a network of its own can have.
format: 1
name: atlas
tags: { team: maps, cost-centre: "42" }
target:
  aks:
    location: East US
    cloud: public
    credentials: client-secret
    partner_id: 00001111-aaaa-2222-bbbb-3333cccc5555
    version: "1.34"
    tier: standard
    network:
      cidr: 10.8.0.0/16
      dns_servers: [10.1.0.5]
      subnets:
        nodes: { cidr: 10.8.0.0/22, service_endpoints: [Microsoft.Storage] }
        misc: { cidr: 10.8.4.0/24 }
        postgres: { cidr: 10.8.5.0/24 }
        netapp: { cidr: 10.8.6.0/24 }
      inbound_rules:
        images: { priority: 180, ports: ["5001"], sources: [198.51.100.0/24], udp: false }
      egress: { via: nat-gateway }
      plugin: overlay
      policy: cilium
      pod_cidr: 10.240.0.0/16
      service_cidr: 10.0.0.0/20
      dns_service_ip: 10.0.0.20
    endpoint: { allowed_cidrs: [203.0.113.10/32], run_command: false }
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
        min: 1
        max: 3
        disk_gib: 200
        max_pods: 50
        max_surge: 50%
        public_ips: false
        labels: { class: work }
        taints: ["class=work:NoSchedule"]
      spare: { min: 0, max: 0, spot: true, spot_max_price: "0.1" }
    upgrades:
      channel: stable
      node_os: security-patch
      window: { enabled: true, day: Saturday, start: "03:30", hours: 6, utc_offset: "+01:00" }
    monitoring: { enabled: true, retention_days: 60, logs: [kube-apiserver, guard], metrics: true }
    registry:
      sku: Premium
      name: atlasimages
      admin_user: true
      replicas: [westeurope]
      allowed_cidrs: [198.51.100.7/32]
    postgres:
      main:
        password: generate
        login: keeper
        name: atlas-main
        sku: GP_Standard_D4s_v3
        version: 16
        storage_gib: 64
        high_availability: same-zone
        databases: [maps]
        backup_days: 14
        geo_redundant_backup: true
        allowed_cidrs: [198.51.100.0/24]
        require_tls: false
        parameters: { max_prepared_transactions: "1024" }
      inner: { password: { env: INNER_PASSWORD }, private: true }
    netapp: { size_tib: 4, service_level: Standard, protocol: NFSv3, path: maps }
    kubeconfig: service-account
dns:
  zones:
    main: { domain: atlas.example.com, create: true }
    inner: { domain: atlas.internal, create: true, private: true }
  external_dns: { policy: sync }
identity:
  providers:
    corp:
      entra: { admin_groups: [11111111-2222-3333-4444-666666666666], azure_rbac: true }
  groups: { 11111111-2222-3333-4444-777777777777: view }
  access:
    sellers: { group: 11111111-2222-3333-4444-999999999999, role: view, namespaces: [shop] }
workload_identities:
  reports:
    namespace: shop
    service_account: reports
    roles:
      AcrPull:
        - /subscriptions/aaaaaaaa-0000-4000-8000-000000000002/resourceGroups/atlas-eastus-rg/providers/Microsoft.ContainerRegistry/registries/atlasimages
      Reader:
        - /subscriptions/aaaaaaaa-0000-4000-8000-000000000002/resourceGroups/atlas-eastus-rg
