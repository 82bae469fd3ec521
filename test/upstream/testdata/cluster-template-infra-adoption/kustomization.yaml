resources: [../../../../templates/cluster-template-development.yaml]
patches:
  - target: {kind: Cluster}
    patch: |
      - {op: replace, path: /spec/topology/classRef/name, value: infra-adoption}
