apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: workers
spec:
  clusterName: nodes
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: nodes-md-0
  checks:
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 5}
