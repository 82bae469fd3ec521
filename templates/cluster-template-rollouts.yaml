apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ${POD_CIDR:=["10.244.0.0/16"]}
    services:
      cidrBlocks: ${SERVICE_CIDR:=["10.96.0.0/16"]}
    serviceDomain: ${SERVICE_DOMAIN:="cluster.local"}
  topology:
    classRef:
      name: quick-start
    version: "${KUBERNETES_VERSION}"
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        # Changes one machine at a time and makes no extra one, so whatever can be done in place is.
        - class: default-worker
          name: md-0
          replicas: ${WORKER_MACHINE_COUNT}
          rollout:
            strategy:
              type: RollingUpdate
              rollingUpdate:
                maxSurge: ${MAX_SURGE:=0}
                maxUnavailable: ${MAX_UNAVAILABLE:=1}
        # Keeps an outdated machine until you delete it.
        - class: default-worker
          name: on-delete
          replicas: ${ON_DELETE_MACHINE_COUNT:=1}
          rollout:
            strategy:
              type: OnDelete
      machinePools:
        - class: default-worker
          name: pool-0
          replicas: ${POOL_MACHINE_COUNT:=1}
    variables:
      - name: podNetwork
        value: ${POD_NETWORK:=BuiltIn}
