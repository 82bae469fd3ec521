apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: NAME
spec:
  clusterName: CLUSTER
  version: VERSION
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: NAME}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachine, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachine
metadata:
  name: NAME
spec: DOCKER_SPEC
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: NAME
spec: KUBEADM_SPEC
