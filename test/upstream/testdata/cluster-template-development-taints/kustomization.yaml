# The spec expects these two taints on every machine from the start.
resources: [../../../../templates/cluster-template-development.yaml]
patches:
  - target: {kind: Cluster}
    patch: |
      - op: add
        path: /spec/topology/controlPlane/taints
        value:
          - {key: pre-existing-always-taint, value: always-value, effect: PreferNoSchedule, propagation: Always}
          - {key: pre-existing-on-initialization-taint, value: on-initialization-value, effect: PreferNoSchedule, propagation: OnInitialization}
      - {op: copy, from: /spec/topology/controlPlane/taints, path: /spec/topology/workers/machineDeployments/0/taints}
