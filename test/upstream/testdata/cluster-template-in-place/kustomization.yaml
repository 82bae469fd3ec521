# With no surge, which would make a new machine.
resources: [../../../../templates/cluster-template-development.yaml]
patches:
  - target: {kind: Cluster}
    patch: |
      - {op: add, path: /spec/topology/variables/-, value: {name: controlPlaneMaxSurge, value: 0}}
      - op: add
        path: /spec/topology/workers/machineDeployments/0/rollout
        value: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
