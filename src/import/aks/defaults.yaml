# The defaults that viya4-iac-azure had in July 2026, where keelup's are not the same.
location: eastus
kubernetes_version: "1.35"
ssh_public_key: ~/.ssh/id_rsa.pub
aks_network_plugin_mode: overlay
aks_cluster_run_command_enabled: false
storage_type: standard
netapp_size_in_tb: 4
container_registry_sku: Standard

default_nodepool_vm_type: Standard_E8s_v5
default_nodepool_min_nodes: 1
default_nodepool_max_nodes: 5
default_nodepool_availability_zones: [1]
node_pools_availability_zone: 1

subnets:
  aks: { prefixes: [192.168.0.0/23], service_endpoints: [Microsoft.Sql] }
  misc: { prefixes: [192.168.2.0/24], service_endpoints: [Microsoft.Sql] }
  netapp: { prefixes: [192.168.3.0/24] }

postgres_server_defaults:
  sku_name: GP_Standard_D4s_v3
  server_version: 16
  postgresql_configurations: [{ name: azure.extensions, value: PGCRYPTO }]

node_pools:
  cas:
    <<: &pool { machine_type: Standard_D4s_v5, os_disk_size: 200, min_nodes: 0, max_nodes: 5 }
    machine_type: Standard_E16ds_v5
    node_taints: ["workload.sas.com/class=cas:NoSchedule"]
    node_labels: { workload.sas.com/class: cas }
  compute:
    <<: *pool
    machine_type: Standard_D4ds_v5
    min_nodes: 1
    node_taints: ["workload.sas.com/class=compute:NoSchedule"]
    node_labels:
      workload.sas.com/class: compute
      launcher.sas.com/prepullImage: sas-programming-environment
  stateless:
    <<: *pool
    node_taints: ["workload.sas.com/class=stateless:NoSchedule"]
    node_labels: { workload.sas.com/class: stateless }
  stateful:
    <<: *pool
    max_nodes: 3
    node_taints: ["workload.sas.com/class=stateful:NoSchedule"]
    node_labels: { workload.sas.com/class: stateful }
