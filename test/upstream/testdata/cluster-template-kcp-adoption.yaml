# The spec applies the objects labelled step1, a cluster of one bare Machine, and then those labelled step2.
# The Cluster is in both, which kustomize cannot express.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
  labels: {kcp-adoption.step1: ""}
spec:
  clusterNetwork: {pods: {cidrBlocks: [10.244.0.0/16]}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerCluster, name: "${CLUSTER_NAME}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerCluster
metadata:
  name: "${CLUSTER_NAME}"
  labels: {kcp-adoption.step1: ""}
spec:
  network: {pods: BuiltIn}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: "${CLUSTER_NAME}-first"
  labels: {kcp-adoption.step1: "", cluster.x-k8s.io/control-plane: ""}
spec:
  clusterName: "${CLUSTER_NAME}"
  version: "${KUBERNETES_VERSION}"
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: "${CLUSTER_NAME}-first"}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachine, name: "${CLUSTER_NAME}-first"}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: "${CLUSTER_NAME}-first"
  labels: {kcp-adoption.step1: "", cluster.x-k8s.io/control-plane: ""}
spec:
  # Before Kubernetes v1.36 the control plane adds this gate, and replaces an adopted Machine that lacks it.
  clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: true}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachine
metadata:
  name: "${CLUSTER_NAME}-first"
  labels: {kcp-adoption.step1: "", cluster.x-k8s.io/control-plane: ""}
spec: {}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
  labels: {kcp-adoption.step2: ""}
spec:
  clusterNetwork: {pods: {cidrBlocks: [10.244.0.0/16]}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerCluster, name: "${CLUSTER_NAME}"}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: "${CLUSTER_NAME}"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: "${CLUSTER_NAME}"
  labels: {kcp-adoption.step2: "", cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}"}
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: "${KUBERNETES_VERSION}"
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: "${CLUSTER_NAME}"}
  kubeadmConfigSpec:
    clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: true}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata:
  name: "${CLUSTER_NAME}"
  labels: {kcp-adoption.step2: ""}
spec:
  template:
    spec: {}
