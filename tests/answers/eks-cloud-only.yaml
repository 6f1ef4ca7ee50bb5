# Nothing runs in the cluster, so no API server has to start.
name: core
target:
  eks:
    region: us-east-1
    network: { zones: 2 }
    storage: false
    autoscaler: false
    device_plugins: false
ingress: { controller: none }
