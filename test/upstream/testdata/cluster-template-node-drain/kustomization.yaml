# A drain's message names three pods. With both of CoreDNS's on the node, the storage provisioner would crowd out the spec's own.
resources: [../../../../templates/cluster-template-development.yaml]
patches:
  - target: {kind: Cluster}
    patch: |
      - {op: add, path: /spec/topology/variables/-, value: {name: defaultStorageClass, value: false}}
