resources: [../../../../templates/cluster-template.yaml, pool.yaml]
patches:
  # The pool takes the place of the MachineDeployment and its templates.
  - target: {name: .*-md-0}
    patch: |
      {$patch: delete, kind: Any, metadata: {name: any}}
