# The smallest AKS cluster: the free tier, one to three nodes, and Traefik.
format: 1
target:
  aks:
    system_pool: { min: 1, max: 3 }
