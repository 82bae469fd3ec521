resources: [../../../../templates/clusterclass-quick-start.yaml]
patches:
  # A load balancer is found by its DockerCluster's name as well as the id, so that name must not be random.
  - target: {kind: ClusterClass}
    patch: |
      - {op: replace, path: /metadata/name, value: infra-adoption}
      - {op: add, path: /spec/infrastructure/naming, value: {template: "{{ .cluster.name }}"}}
  # Before Kubernetes v1.36 the control plane adds this gate, and replaces an adopted Machine that lacks it.
  - target: {kind: KubeadmControlPlaneTemplate}
    patch: |
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/featureGates
        value: {ControlPlaneKubeletLocalMode: true}
