manifests:
  namespace: shop
  apps:
    front:
      image: nginx:1.27
      replicas: 2
      port: 80
    basket:
      image: redis:7
      port: 6379
      env:
        REDIS_ARGS: --maxmemory 64mb
