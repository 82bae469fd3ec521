apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: NAME
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerCluster, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerCluster
metadata:
  name: NAME
spec: SPEC
