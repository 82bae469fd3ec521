apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: impatient
spec:
  clusterName: CLUSTER
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: CLUSTER
  checks:
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 5}
      - {type: Ready, status: "False", timeoutSeconds: 30}
