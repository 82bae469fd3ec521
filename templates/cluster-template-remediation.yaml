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
      healthCheck: &healthCheck
        checks:
          # Only an unreachable node is replaced. One that waits for a CNI, or whose bootstrap has failed, is kept.
          nodeStartupTimeoutSeconds: 0
          unhealthyNodeConditions:
            - {type: Ready, status: Unknown, timeoutSeconds: 120}
        remediation:
          # Several at once have a common cause, which new machines would not fix.
          triggerIf: {unhealthyLessThanOrEqualTo: 1}
    workers:
      machineDeployments:
        - class: default-worker
          name: md-0
          replicas: ${WORKER_MACHINE_COUNT}
          healthCheck: *healthCheck
    variables:
      - name: podNetwork
        value: ${POD_NETWORK:=BuiltIn}
