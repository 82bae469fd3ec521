# The spec labels each machine that it wants replaced, and gives its Node, if it has one, this condition.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels: {mhc-test: fail}
  checks:
    # The least that Cluster API allows.
    nodeStartupTimeoutSeconds: 30
    unhealthyNodeConditions:
      - {type: e2e.remediation.condition, status: "False", timeoutSeconds: 1}
