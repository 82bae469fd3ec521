# The spec gives a worker's Node whichever condition is listed first.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels: {cluster.x-k8s.io/deployment-name: "${CLUSTER_NAME}-md-0"}
  checks:
    unhealthyNodeConditions:
      - {type: Broken, status: "True", timeoutSeconds: 1}
